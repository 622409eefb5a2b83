#include "common/core/opt_in.hpp"

#include <atomic>

namespace ladder {

Status opt_in_to_shared_memory(const void* kernel, std::size_t bytes, OptIns& opted_in) {
  constexpr std::size_t without_opt_in = 48 << 10;
  if (bytes <= without_opt_in) return {};
  const Device& device = current_device();
  if (bytes > static_cast<std::size_t>(device.max_shared_bytes)) {
    return Status::unsupported("the kernel needs more shared memory than this GPU has");
  }
  const std::atomic_ref allowed(opted_in[device.index]);
  if (allowed) return {};
  const Status status = Status::of(cudaFuncSetAttribute(
      kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, device.max_shared_bytes));
  allowed = status.ok();
  return status;
}

}  // namespace ladder
