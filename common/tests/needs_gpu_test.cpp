/// @file
/// What a C++ test does about each error that it can meet when it looks for a GPU.

#include "needs_gpu.hpp"

#include <gtest/gtest-spi.h>

namespace ladder {
namespace {

using Type = testing::TestPartResult::Type;

/// Returns how a test ends after this error, with this value of the setting.
Type ending(cudaError_t error, const char* setting) {
  const bool required = gpu_required();
  setenv("KERNEL_LADDER_REQUIRE_GPU", setting, 1);
  testing::TestPartResultArray results;
  {
    const testing::ScopedFakeTestPartResultReporter reporter(&results);
    need_driver(error);
  }
  setenv("KERNEL_LADDER_REQUIRE_GPU", required ? "1" : "", 1);
  return results.size() == 0 ? Type::kSuccess : results.GetTestPartResult(0).type();
}

TEST(NeedsGpu, AMissingGpuIsASkipUnlessOneIsRequired) {
  for (const cudaError_t error : {cudaErrorNoDevice, cudaErrorInsufficientDriver}) {
    EXPECT_EQ(ending(error, ""), Type::kSkip);
    EXPECT_EQ(ending(error, "0"), Type::kSkip);
    EXPECT_EQ(ending(error, "1"), Type::kFatalFailure);
  }
  EXPECT_EQ(ending(cudaSuccess, "1"), Type::kSuccess);
}

TEST(NeedsGpu, ACudaErrorIsNeverASkip) {
  for (const cudaError_t error : {cudaErrorUnknown, cudaErrorSystemDriverMismatch}) {
    EXPECT_EQ(ending(error, ""), Type::kFatalFailure);
  }
}

}  // namespace
}  // namespace ladder
