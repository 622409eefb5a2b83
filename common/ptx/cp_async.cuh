/// @file
/// `cp.async` (sm_80): copies from global to shared memory that pass through no register.
#pragma once

#include "common/ptx/address.cuh"

namespace ladder::ptx {

/// Starts a copy of 16 bytes. Only the first `valid_bytes` are read; the rest arrive as zeros.
__device__ inline void cp_async(void* shared, const void* global, int valid_bytes = 16) {
  asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;"
               :
               : "r"(cvta_to_shared(shared)), "l"(global), "r"(valid_bytes)
               : "memory");
}

/// Starts a copy of one float.
__device__ inline void cp_async_float(float* shared, const float* global) {
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(cvta_to_shared(shared)), "l"(global)
               : "memory");
}

/// Arrives at an mbarrier once this thread's copies so far have landed, without waiting for them.
__device__ inline void cp_async_mbarrier_arrive_noinc(std::uint64_t& barrier) {
  asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(cvta_to_shared(&barrier))
               : "memory");
}

/// Closes a group: the copies that this thread started since its last commit.
__device__ inline void cp_async_commit_group() {
  asm volatile("cp.async.commit_group;" ::: "memory");
}

/// Waits until at most `pending` of this thread's newest groups are unfinished.
template <int pending>
__device__ void cp_async_wait_group() {
  asm volatile("cp.async.wait_group %0;" ::"n"(pending) : "memory");
}

}  // namespace ladder::ptx
