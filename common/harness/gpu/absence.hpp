/// @file
/// What counts as having no GPU, and whether that is allowed. The programs and the C++ tests share
/// these two rules, so this header needs nothing but the CUDA runtime's.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdlib>
#include <string_view>

namespace ladder {

/// Whether an error from `cudaGetDeviceCount` means that there is no GPU, or no driver for this
/// runtime. Any other error is a fault, and never a reason to skip.
constexpr bool means_no_gpu(cudaError_t error) {
  return error == cudaErrorNoDevice || error == cudaErrorInsufficientDriver ||
         error == cudaErrorStubLibrary;
}

/// Whether the environment variable KERNEL_LADDER_REQUIRE_GPU makes a missing GPU a failure.
inline bool gpu_required() {
  const char* value = std::getenv("KERNEL_LADDER_REQUIRE_GPU");
  return value != nullptr && *value != '\0' && std::string_view(value) != "0";
}

}  // namespace ladder
