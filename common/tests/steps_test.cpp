#include "common/harness/time/steps.hpp"

#include <nlohmann/json.hpp>

#include "common/harness/cli/run_sweep.hpp"
#include "helpers.hpp"

namespace ladder {
namespace {

using testing::HasSubstr;

Status even_k_only(const Call& call, const Context& context) {
  return call.inputs[0].cols % 2 == 0 ? host_gemm(call, context) : Status::refused("K is odd");
}

class Steps : public testing::Test {
 protected:
  Steps() {
    chapter.forms.push_back({&gemm_job(ElementType::bf16), host_gemm});
    chapter.steps = {{"plain", {&job, host_gemm}}, {"pairs", {&job, even_k_only}}};
  }

  Options parse(std::vector<const char*> words) {
    words.insert(words.begin(), "program");
    return parse_options(chapter, static_cast<int>(words.size()), words.data()).value_or(Options{});
  }

  Result checked(const Shape& shape) {
    Testbed testbed(job, {"", shape}, test_tiling, Place::host, 1);
    Result result{shape, "99_test"};
    check_steps(chapter.steps, testbed, result);
    return result;
  }

  std::string print(const Result& result, const Options& options) {
    testing::internal::CaptureStdout();
    Report(chapter, options, gpu, 1).add(result);
    return testing::internal::GetCapturedStdout();
  }

  const Job& job = gemm_job(ElementType::fp16);
  Chapter chapter = chapter_with(ElementType::fp16, host_gemm);
  Gpu gpu{"Card", 90, 60e12, 1000e12, 3e12};
};

TEST_F(Steps, AreCountedFromOne) {
  EXPECT_EQ(parse({"--step", "2"}).form, &chapter.steps[1].form);
  const std::pair<std::vector<const char*>, const char*> cases[] = {
      {{"--step", "0"}, "there is no step '0'; this chapter has:\n  1  plain\n  2  pairs"},
      {{"--step", "3"}, "there is no step '3'"},
      {{"--steps", "--dtype", "bf16"}, "the steps take fp16, not bf16"},
      {{"--steps", "--check"}, "needs a --shape"},
      {{"--steps", "--step", "1"}, "excludes"},
      {{"--step", "1", "--pdl"}, "excludes"}};
  for (const auto& one : cases) {
    EXPECT_THAT(refusal_of([&] { parse(one.first); }), HasSubstr(one.second));
  }
}

TEST_F(Steps, RunOnAnOlderGpuThanTheirChapterOnlyIfTheyArePortable) {
  chapter.folder.needs = chapter.folder.steps_need = {90, true};
  chapter.folder.portable_steps = 1;
  const Gpu turing{"Card", 75};
  EXPECT_EQ(turing.lacks(parse({"--step", "1"}).needs(chapter)), "");
  EXPECT_THAT(turing.lacks(parse({"--step", "2"}).needs(chapter)), HasSubstr("sm_75"));
  EXPECT_THAT(turing.lacks(parse({"--steps"}).needs(chapter)), HasSubstr("sm_75"));
}

TEST_F(Steps, MayNeedALaterGpuThanTheirChapter) {
  chapter.folder.needs = {80};
  chapter.folder.steps_need = {90, true};
  const Gpu ampere{"Card", 80};
  EXPECT_EQ(ampere.lacks(parse({}).needs(chapter)), "");
  EXPECT_THAT(ampere.lacks(parse({"--step", "1"}).needs(chapter)), HasSubstr("Hopper"));
  EXPECT_THAT(ampere.lacks(parse({"--steps"}).needs(chapter)), HasSubstr("Hopper"));
}

TEST_F(Steps, MayRefuseAShapeButNotGetItWrong) {
  const Result refused = checked({4, 4, 3});
  EXPECT_TRUE(refused.verdict.passed());
  EXPECT_THAT(print(refused, parse({"--steps"})), HasSubstr("refused: K is odd"));

  chapter.steps[1].form.launch = [](const Call&, const Context&) { return Status{}; };
  const Result wrong = checked({4, 4, 3});
  EXPECT_TRUE(wrong.verdict.failed());
  EXPECT_THAT(wrong.verdict.detail, HasSubstr("step 2 (pairs): in C"));
}

TEST_F(Steps, AreReportedWithWhatEachGained) {
  Result result{
      .shape = {100, 100, 100},
      .kernel = "99_test",
      .baseline = "cuBLAS",
      .samples = {10},
      .baseline_samples = {20},
      .steps = {{"pairs", {Verdict::Outcome::refused}}, {"plain", {}, 40}, {"ours", {}, 10}}};
  EXPECT_THAT(print(result, parse({"--steps"})),
              HasSubstr("10.00 us, 2.000x cuBLAS, 4.000x the one before"));
  EXPECT_EQ(nlohmann::json::parse(print(result, parse({"--steps", "--json"})))["steps"].dump(),
            R"([["pairs",null],["plain",40.0],["ours",10.0]])");
}

TEST_F(Steps, FailTheirSweepIfTheyRefuseEverything) {
  chapter.steps[1].form.launch = [](const Call&, const Context&) { return Status::refused("no"); };
  const Options options = parse({"--step", "2", "--check", "--small"});
  EXPECT_THAT([&] { run_sweep(chapter, options, gpu, Place::host); },
              testing::ThrowsMessage<Error>(HasSubstr("the sweep checked nothing")));
}

}  // namespace
}  // namespace ladder
