#include "common/core/driver.hpp"

#include <cuda_runtime_api.h>

#include <optional>

namespace ladder {
namespace {

/// Sets `function` to the driver's function of this name, as that version of CUDA declares it.
template <typename Function>
bool look_up(Function& function, const char* name, unsigned version) {
  void* address = nullptr;
  const cudaError_t error =
      cudaGetDriverEntryPointByVersion(name, &address, version, cudaEnableDefault);
  function = reinterpret_cast<Function>(address);
  return error == cudaSuccess && address != nullptr;
}

std::optional<Driver> find_driver() {
  constexpr unsigned cuda_12_0 = 12000;
  constexpr unsigned cuda_12_4 = 12040;
  Driver found{};
  if (!look_up(found.get_context, "cuCtxGetCurrent", cuda_12_0) ||
      !look_up(found.set_context, "cuCtxSetCurrent", cuda_12_0) ||
      !look_up(found.get_context_id, "cuCtxGetId", cuda_12_0) ||
      !look_up(found.launch_kernel, "cuLaunchKernelEx", cuda_12_0) ||
      !look_up(found.encode_tensor_map, "cuTensorMapEncodeTiled", cuda_12_0)) {
    return std::nullopt;
  }
  int version = 0;
  if (cudaDriverGetVersion(&version) == cudaSuccess && version >= int{cuda_12_4}) {
    look_up(found.get_context_resource, "cuCtxGetDevResource", cuda_12_4);
  }
  return found;
}

}  // namespace

const Driver* driver() {
  static const std::optional<Driver> found = find_driver();
  return found ? &*found : nullptr;
}

}  // namespace ladder
