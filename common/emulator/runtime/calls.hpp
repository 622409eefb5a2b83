/// @file
/// The files of this folder stand in for the CUDA runtime, and are linked in its place. This is
/// what their calls have in common.
#pragma once

#include <cuda_runtime_api.h>

#include <optional>

#include "common/emulator/emulator.hpp"
#include "common/emulator/machine/program.hpp"

namespace ladder::emulator {

/// A Refusal is a call that a GPU's runtime answers with an error code. So does the emulator, and
/// it also says why on standard error, because many programs never look at the code.
struct Refusal : std::runtime_error {
  Refusal(cudaError_t error, const std::string& why) : runtime_error(why), code(error) {}
  cudaError_t code;
};

/// Runs the body of a call, one thread at a time, and deals with whatever it throws.
cudaError_t serve(const std::function<void()>& body);

/// The same for a call that only returns a value through a pointer.
template <typename T>
cudaError_t answer(T* result, const std::type_identity_t<T>& value) {
  return serve([&] {
    if (result == nullptr)
      throw Refusal(cudaErrorInvalidValue, "the pointer for its result is null");
    *result = value;
  });
}

/// A launch has ended when its call returns. This does the rest of what waiting for a GPU does.
void synchronise();
/// What kernels have printed since the host last waited for them.
std::string& unflushed_output();

/// A DeviceFunction is a kernel as the host knows it, with the attributes that were set for it.
struct DeviceFunction {
  const void* fat_binary = nullptr;
  std::string_view name;
  std::optional<int> dynamic_shared_limit = {};
  bool large_clusters = false;

  [[nodiscard]] const Kernel& kernel() const;
  [[nodiscard]] std::int64_t max_dynamic_shared_bytes() const;
};

/// These take the address that host code has for a kernel, or for a device or constant variable.
DeviceFunction& function_for(const void* host_address);
Region& variable_for(const void* host_address);

}  // namespace ladder::emulator

/// Reports that the emulator lacks a call. scripts/missing_calls.sh makes a stub for each such
/// call.
extern "C" int ladder_missing_call(const char* name);
