/// @file
/// Shared-memory addresses, which PTX gives as 32-bit offsets and not as 64-bit generic pointers,
/// and two hints that make the compiler keep a value in a register.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

namespace ladder::ptx {

/// `cvta.to.shared` converts a generic pointer into the 32-bit shared-memory address that other
/// instructions take.
__device__ inline std::uint32_t cvta_to_shared(const void* pointer) {
  return static_cast<std::uint32_t>(__cvta_generic_to_shared(pointer));
}

/// `keep_address` is a compiler hint, not a PTX instruction. It returns the object that it is
/// given, and makes the compiler keep that object's address in a register.
///
/// In a cluster, a shared-memory address depends on the block's rank. Left alone, the compiler
/// reads the rank again, slowly, in every iteration of a loop. Passing the address through a warp
/// shuffle hides where it came from, so it cannot be recomputed. The whole warp must call this.
template <typename T>
__device__ T& keep_address(T& shared) {
  constexpr unsigned all_lanes = ~0U;
  const std::uint32_t address = __shfl_sync(all_lanes, cvta_to_shared(&shared), 0);
  return *static_cast<T*>(__cvta_shared_to_generic(address));
}

/// `keep_value` is a compiler hint, not a PTX instruction. It returns `value` unchanged, through a
/// shuffle in which each lane reads itself. The compiler must then keep the result in a register,
/// where it might have recomputed it from `threadIdx` at each use. The whole warp must call this.
__device__ inline int keep_value(int value) {
  constexpr unsigned all_lanes = ~0U;
  return __shfl_xor_sync(all_lanes, value, 0);
}

}  // namespace ladder::ptx
