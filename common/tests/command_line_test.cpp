#include <climits>
#include <filesystem>
#include <fstream>

#include "common/harness/cli/emulated_program.hpp"
#include "common/harness/cli/options.hpp"
#include "helpers.hpp"

namespace ladder {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(EmulatedProgram, AFileOfThatNameIsIgnoredByABuildThatMakesNone) {
  const std::string twin = std::filesystem::read_symlink("/proc/self/exe") += ".cpu";
  std::ofstream(twin).close();
  Folder folder{"99_test", {75}, "", true};
  EXPECT_EQ(emulated_program(folder), twin);
  folder.emulated = false;
  EXPECT_EQ(emulated_program(folder), "");
  EXPECT_THAT(refusal_of([&] { switch_to_emulator(folder, nullptr); }), HasSubstr("GPU_ONLY"));
  std::filesystem::remove(twin);
}

TEST(Shape, TakesEverySeparator) {
  for (const char* text : {"2x30x400", "2X30X400", "2×30×400", "2*30*400", "2,30,400", "2 30 400",
                           " 2 x 30 ,400 ", "2, 30, 400", "2\u00a0×\u00a030\t400"}) {
    EXPECT_THAT(parse_shape(text, "MxNxK"), ElementsAre(2, 30, 400)) << text;
  }
  EXPECT_THAT(parse_shape("0x2147483647", "ROWSxHIDDEN"), ElementsAre(0, INT_MAX));
}

TEST(Shape, NamesWhatIsWrong) {
  const std::pair<const char*, const char*> cases[] = {
      {"", "a size is missing"},
      {"1x2x", "a size is missing"},
      {"1x2", "needs 3 sizes and has 2"},
      {"1x2x3x4", "needs 3 sizes and has 4"},
      {"1xx2x3", "expected a whole number at 'x2x3'"},
      {"1.5x2x3", "expected a whole number at '.5x2x3'"},
      {"4kx2x3", "expected a whole number at 'kx2x3'"},
      {"1x-2x3", "-2 is negative"},
      {"1x2x2147483648", "2147483648 is above the largest size"},
      {"1x2x99999999999999999999999", "is above the largest size"},
      {"4,096x128", "thousands separators"}};
  for (const auto& one : cases) {
    EXPECT_THAT(refusal_of([&] { parse_shape(one.first, "MxNxK"); }), HasSubstr(one.second));
  }
}

Options parse(std::vector<const char*> words) {
  static const Chapter chapter = chapter_with(ElementType::fp16, host_gemm);
  words.insert(words.begin(), "program");
  return parse_options(chapter, static_cast<int>(words.size()), words.data()).value_or(Options{});
}

TEST(Options, DefaultsToOneShapeUnlessSweeping) {
  EXPECT_THAT(parse({}).shapes, ElementsAre(Shape{4096, 4096, 4096}));
  EXPECT_TRUE(parse({"--check"}).shapes.empty());
}

TEST(Options, CollectsShapesAndSuites) {
  const Options options = parse({"--shape", "1x2x3", "--shape", "4", "5", "6", "--suite", "square",
                                 "--seed", "18446744073709551615", "--device", "3", "--json"});
  EXPECT_THAT(options.shapes, ElementsAre(Shape{1, 2, 3}, Shape{4, 5, 6}, Shape{4096, 4096, 4096},
                                          Shape{8192, 8192, 8192}));
  EXPECT_EQ(options.seed, UINT64_MAX);
  EXPECT_EQ(options.device, 3);
  EXPECT_TRUE(options.json);
  EXPECT_EQ(parse({"--suite", "llama"}).shapes.size(), 172U);
}

TEST(Options, RefusesByName) {
  const std::pair<std::vector<const char*>, const char*> cases[] = {
      {{"--suite", "lama"}, "unknown suite 'lama'; this chapter has decode, llama"},
      {{"--shape", "-1x2x3"}, "-1 is negative"},
      {{"--shape", "1", "-2", "3"}, "-2 is negative"},
      {{"--dtype", "bf16"}, "this chapter takes fp16"},
      {{"--device", "-1"}, "--device takes a whole number"},
      {{"--seed", "1e3"}, "--seed takes a whole number"},
      {{"--pdl"}, "does not use programmatic dependent launch"},
      {{"--tune"}, "this one has one kernel"},
      {{"--cpu", "--sustained"}, "the emulator times nothing"},
      {{"--cpu", "--device", "0"}, "need a GPU"},
      {{"--check", "--once"}, "excludes"},
      {{"--steps"}, "this chapter has no steps"},
      {{"--step", "1"}, "this chapter has no steps"},
      {{"--fast"}, "--fast"}};
  for (const auto& one : cases) {
    EXPECT_THAT(refusal_of([&] { parse(one.first); }), HasSubstr(one.second));
  }
}

}  // namespace
}  // namespace ladder
