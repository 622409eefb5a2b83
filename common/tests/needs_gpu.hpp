/// @file
/// How a C++ test says that it needs a GPU. It links the CUDA runtime and GoogleTest alone.
///
/// Without a GPU the test is skipped, or fails if KERNEL_LADDER_REQUIRE_GPU is set. With the wrong
/// architecture or too few GPUs it is always skipped. After a CUDA error it always fails.
#pragma once

#include <gtest/gtest.h>

#include <limits>

#include "common/harness/gpu/absence.hpp"

namespace ladder {

struct GpuNeeds {
  int oldest = 0;  ///< Device 0's architecture, such as 89 for sm_89.
  int newest = std::numeric_limits<int>::max();
  int count = 1;
};

/// Skips or fails the current test if `cudaGetDeviceCount` returned an error.
inline void need_driver(cudaError_t counted) {
  ASSERT_TRUE(counted == cudaSuccess || means_no_gpu(counted))
      << "CUDA error while counting the GPUs: " << cudaGetErrorString(counted);
  if (counted == cudaSuccess) return;
  ASSERT_FALSE(gpu_required()) << "KERNEL_LADDER_REQUIRE_GPU is set, but there is no GPU: "
                               << cudaGetErrorString(counted);
  GTEST_SKIP() << "needs a GPU: " << cudaGetErrorString(counted);
}

/// Makes device 0 current, or skips or fails the current test. Call it through LADDER_NEED_GPU.
inline void need_gpu(const GpuNeeds& needs) {
  int count = 0;
  if (const cudaError_t error = cudaGetDeviceCount(&count); error != cudaSuccess) {
    need_driver(error);
    return;
  }
  int major = 0;
  int minor = 0;
  ASSERT_EQ(cudaSetDevice(0), cudaSuccess);
  ASSERT_EQ(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0), cudaSuccess);
  ASSERT_EQ(cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, 0), cudaSuccess);
  const int found = 10 * major + minor;
  if (found < needs.oldest) GTEST_SKIP() << "needs sm_" << needs.oldest << ", not sm_" << found;
  if (found > needs.newest) GTEST_SKIP() << "needs sm_" << needs.newest << ", not sm_" << found;
  if (count < needs.count) GTEST_SKIP() << "needs " << needs.count << " GPUs";
}

}  // namespace ladder

/// Leaves the calling test or SetUp unless this machine has such a GPU. It takes the fields of
/// GpuNeeds, as in `LADDER_NEED_GPU()` or `LADDER_NEED_GPU(.oldest = 90, .newest = 90)`.
#define LADDER_NEED_GPU(...)         \
  ::ladder::need_gpu({__VA_ARGS__}); \
  if (::testing::Test::IsSkipped() || ::testing::Test::HasFatalFailure()) return
