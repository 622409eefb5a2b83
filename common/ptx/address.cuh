/// @file
/// PTX names a place in shared memory by a 32-bit offset, not by a 64-bit generic pointer.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

namespace ladder::ptx {

__device__ inline std::uint32_t cvta_to_shared(const void* pointer) {
  return static_cast<std::uint32_t>(__cvta_generic_to_shared(pointer));
}

/// The same object. In a cluster its address depends on the block's rank, which the compiler would
/// sooner read again, slowly, in every turn of a loop than keep. The whole warp must call this.
template <typename T>
__device__ T& keep_address(T& shared) {
  constexpr unsigned all_lanes = ~0U;
  const std::uint32_t address = __shfl_sync(all_lanes, cvta_to_shared(&shared), 0);
  return *static_cast<T*>(__cvta_shared_to_generic(address));
}

/// The same for a value that comes from the thread's index.
__device__ inline int keep_value(int value) {
  constexpr unsigned all_lanes = ~0U;
  return __shfl_xor_sync(all_lanes, value, 0);
}

}  // namespace ladder::ptx
