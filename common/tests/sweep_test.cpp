/// @file
/// A sweep passes only if the kernel ran.

#include "common/harness/cli/run_sweep.hpp"
#include "helpers.hpp"

namespace ladder {
namespace {

TEST(Sweep, FailsIfOnlyEmptyCasesRan) {
  Chapter chapter = chapter_with(ElementType::fp16, host_gemm);
  chapter.tiling = {1 << 14, 1 << 14, 8, 2};  // One such tile is too large for the emulator.
  const Options options{.form = chapter.forms.data(), .shapes = {}, .variant = ""};
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  const int status =
      run_program("99", [&] { return run_sweep(chapter, options, {}, Place::host); });
  EXPECT_THAT(testing::internal::GetCapturedStdout(), testing::HasSubstr("1 right, 0 wrong"));
  EXPECT_THAT(testing::internal::GetCapturedStderr(), testing::HasSubstr("checked nothing"));
  EXPECT_EQ(status, 1);
}

}  // namespace
}  // namespace ladder
