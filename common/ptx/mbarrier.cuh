/// @file
/// `mbarrier` (sm_90 in these forms): a barrier in shared memory that counts both arriving
/// threads and arriving bytes. When both counts are met its phase ends and the next one starts.
#pragma once

#include <cuda/ptx>

#include "common/ptx/cluster.cuh"

namespace ladder::ptx {

using Barrier = std::uint64_t;

/// Every phase of this barrier will take `arrivals` arrivals.
__device__ inline void mbarrier_init(Barrier& barrier, int arrivals) {
  cuda::ptx::mbarrier_init(&barrier, static_cast<std::uint32_t>(arrivals));
}

/// Orders `mbarrier_init` before other blocks' use of the barrier after the next
/// `barrier_cluster_relaxed`.
__device__ inline void fence_mbarrier_init() {
  cuda::ptx::fence_mbarrier_init(cuda::ptx::sem_release, cuda::ptx::scope_cluster);
}

__device__ inline void mbarrier_arrive(Barrier& barrier) {
  static_cast<void>(cuda::ptx::mbarrier_arrive(&barrier));
}

/// Arrives, and makes this phase wait for `bytes` more bytes from the copy engine.
__device__ inline void mbarrier_arrive_expect_tx(Barrier& barrier, int bytes) {
  static_cast<void>(cuda::ptx::mbarrier_arrive_expect_tx(
      cuda::ptx::sem_release, cuda::ptx::scope_cta, cuda::ptx::space_shared, &barrier,
      static_cast<std::uint32_t>(bytes)));
}

/// Arrives at the same barrier in block `rank` of the cluster. It publishes no writes there:
/// `cuda::ptx` offers only the form that does, which costs a fence at every stage.
__device__ inline void mbarrier_arrive_cluster(int rank, Barrier& barrier) {
  asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(mapa(rank, &barrier))
               : "memory");
}

/// `st.async`: writes 16 bytes to another block of the cluster, and counts them on a barrier
/// there. Both addresses come from `mapa`.
__device__ inline void st_async(std::uint32_t target, const float (&values)[4],
                                std::uint32_t barrier) {
  asm volatile(
      "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.f32"
      " [%0], {%1, %2, %3, %4}, [%5];"
      :
      : "r"(target), "f"(values[0]), "f"(values[1]), "f"(values[2]), "f"(values[3]), "r"(barrier)
      : "memory");
}

/// Waits for the end of the phase with this parity: 0 for the first phase, 1 for the second, 0
/// for the third. On a new barrier, parity 1 means the phase before the first and does not wait.
__device__ inline void mbarrier_wait_parity(Barrier& barrier, int parity) {
  while (!cuda::ptx::mbarrier_try_wait_parity(&barrier, static_cast<std::uint32_t>(parity))) {
  }
}

}  // namespace ladder::ptx
