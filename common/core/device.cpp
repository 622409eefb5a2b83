#include "common/core/device.hpp"

#include <cuda_runtime_api.h>

#include <map>
#include <mutex>

#include "common/core/driver.hpp"

namespace ladder {
namespace {

/// Returns the number of SMs that a context may use, which in a green context is not all of them.
int sms_of(CUcontext context, int on_device) {
  const auto ask = driver()->get_context_resource;
  CUdevResource resource{};
  return ask != nullptr && ask(context, &resource, CU_DEV_RESOURCE_TYPE_SM) == CUDA_SUCCESS
             ? static_cast<int>(resource.sm.smCount)
             : on_device;
}

Device query(CUcontext context) {
  int index = 0;
  cudaDeviceProp properties{};
  if (cudaGetDevice(&index) != cudaSuccess ||
      cudaGetDeviceProperties(&properties, index) != cudaSuccess) {
    return {};
  }
  const auto ghz = [index](cudaDeviceAttr clock) {
    int kilohertz = 0;
    return cudaDeviceGetAttribute(&kilohertz, clock, index) == cudaSuccess ? kilohertz / 1e6 : 0;
  };
  constexpr int transfers_per_clock = 2;
  return {.architecture = 10 * properties.major + properties.minor,
          .sm_count = sms_of(context, properties.multiProcessorCount),
          .max_shared_bytes = static_cast<int>(properties.sharedMemPerBlockOptin),
          .l2_bytes = properties.l2CacheSize,
          .tensor_share = tensor_share_of(properties.name),
          .clock_ghz = ghz(cudaDevAttrClockRate),
          .memory_bytes_per_ns = transfers_per_clock * ghz(cudaDevAttrMemoryClockRate) *
                                 properties.memoryBusWidth / 8};
}

/// Finds the calling thread's context and its number. A new thread has none, and after
/// `cudaDeviceReset` it has a destroyed one.
bool find_context(CUcontext& context, unsigned long long& id) {
  return driver()->get_context(&context) == CUDA_SUCCESS && context != nullptr &&
         driver()->get_context_id(context, &id) == CUDA_SUCCESS;
}

bool start_primary_context() {
  int index = 0;
  return cudaGetDevice(&index) == cudaSuccess && cudaSetDevice(index) == cudaSuccess;
}

}  // namespace

double tensor_share_of(std::string_view name) {
  // No attribute of the device tells an H20 from an H100, so its name must. The datasheets give
  // 148 TFLOP/s for its 78 SMs, and 989 for an H100's 132.
  constexpr std::string_view h20 = "NVIDIA H20";
  constexpr double h20_share = 0.25;
  return name.substr(0, name.find_first_of(" -", h20.size())) == h20 ? h20_share : 1;
}

const Device& current_device() {
  static const Device none;
  CUcontext context = nullptr;
  unsigned long long id = 0;
  if (driver() == nullptr) return none;
  if (!find_context(context, id) && !(start_primary_context() && find_context(context, id))) {
    return none;
  }

  // The driver never reuses a context's number, though it may reuse its address.
  using ByContext = std::map<unsigned long long, Device>;
  thread_local const ByContext::value_type* last = nullptr;
  if (last == nullptr || last->first != id) {
    static std::mutex mutex;
    static ByContext by_context;
    const std::scoped_lock lock(mutex);
    const auto [place, is_new] = by_context.try_emplace(id);
    if (is_new) place->second = query(context);
    last = &*place;
  }
  return last->second;
}

}  // namespace ladder
