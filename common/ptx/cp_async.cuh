/// @file
/// `cp.async` (sm_80): copies from global to shared memory that pass through no register.
#pragma once

#include "common/ptx/address.cuh"

namespace ladder::ptx {

/// `cp.async.cg` starts a copy of 16 bytes, which is cached in L2 but not in L1. Only the first
/// `valid_bytes` are read; the rest arrive as zeros.
__device__ inline void cp_async(void* shared, const void* global, int valid_bytes = 16) {
  asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;"
               :
               : "r"(cvta_to_shared(shared)), "l"(global), "r"(valid_bytes)
               : "memory");
}

/// `cp.async.cg` with `ignore-src` starts a copy of 16 bytes, or if `inside` is false reads nothing
/// and writes zeros. That takes fewer instructions than a number of valid bytes does. A miss
/// fetches 256 bytes into L2, so a row's next K tile is often there already.
__device__ inline void cp_async_or_zeros(void* shared, const void* global, bool inside) {
  asm volatile(
      "{\n.reg .pred p;\nsetp.eq.b32 p, %2, 0;\n"
      "cp.async.cg.shared.global.L2::256B [%0], [%1], 16, p;\n}"
      :
      : "r"(cvta_to_shared(shared)), "l"(global), "r"(int{inside})
      : "memory");
}

/// `cp.async.ca` starts a copy of 8 bytes, for rows that start only on such a boundary. Only the
/// first `valid_bytes` are read; the rest arrive as zeros.
__device__ inline void cp_async_8_bytes(void* shared, const void* global, int valid_bytes) {
  asm volatile("cp.async.ca.shared.global.L2::128B [%0], [%1], 8, %2;"
               :
               : "r"(cvta_to_shared(shared)), "l"(global), "r"(valid_bytes)
               : "memory");
}

/// `cp.async.ca` starts a copy of one float. The `.cg` form, which bypasses L1, copies only 16
/// bytes.
__device__ inline void cp_async_float(float* shared, const float* global) {
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(cvta_to_shared(shared)), "l"(global)
               : "memory");
}

/// `cp.async.mbarrier.arrive.noinc` arranges an arrival at the mbarrier for when this thread's
/// copies so far have landed. The thread does not wait. With `.noinc`, this arrival must be one of
/// those counted in `mbarrier_init`.
__device__ inline void cp_async_mbarrier_arrive_noinc(std::uint64_t& barrier) {
  asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(cvta_to_shared(&barrier))
               : "memory");
}

/// `cp.async.commit_group` makes one group of the copies that this thread has started since its
/// last commit. The group may be empty.
__device__ inline void cp_async_commit_group() {
  asm volatile("cp.async.commit_group;" ::: "memory");
}

/// `cp.async.wait_group` waits until all of this thread's groups have finished, except perhaps the
/// `pending` newest.
template <int pending>
__device__ void cp_async_wait_group() {
  asm volatile("cp.async.wait_group %0;" ::"n"(pending) : "memory");
}

}  // namespace ladder::ptx
