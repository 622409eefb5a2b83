/// @file
/// The status that every launcher returns.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

namespace ladder {

/// A Status is success, or the reason that nothing was launched. Messages are string literals, so
/// no status allocates.
struct [[nodiscard]] Status {
  enum class Code : std::uint8_t {
    ok,
    refused,      ///< The arguments break a rule, which the message names. Nothing was written.
    unsupported,  ///< This GPU cannot run the kernel.
    cuda_error,
  };

  Code code = Code::ok;
  const char* message = "";

  [[nodiscard]] bool ok() const { return code == Code::ok; }

  static Status refused(const char* rule) { return {Code::refused, rule}; }
  static Status unsupported(const char* need) { return {Code::unsupported, need}; }

  /// Converts the result of a CUDA runtime call.
  static Status of(cudaError_t error) {
    if (error == cudaSuccess) return {};
    if (error == cudaErrorNoKernelImageForDevice) {
      return unsupported("the kernel was not compiled for this GPU's architecture");
    }
    return {Code::cuda_error, cudaGetErrorString(error)};
  }
};

}  // namespace ladder
