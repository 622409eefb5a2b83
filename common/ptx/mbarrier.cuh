/// @file
/// `mbarrier` (sm_90 in these forms): a barrier in shared memory that counts both arriving
/// threads and arriving bytes. When both counts are met its phase ends and the next one starts.
#pragma once

#include <cuda/ptx>

#include "common/ptx/cluster.cuh"

namespace ladder::ptx {

/// An mbarrier is an opaque 64-bit word in shared memory.
using Barrier = std::uint64_t;

/// `mbarrier.init` sets up a barrier, each of whose phases will take `arrivals` arrivals.
__device__ inline void mbarrier_init(Barrier& barrier, int arrivals) {
  cuda::ptx::mbarrier_init(&barrier, static_cast<std::uint32_t>(arrivals));
}

/// `fence.mbarrier_init` makes this thread's earlier `mbarrier_init` calls visible to the cluster's
/// other blocks, once they have passed the next `barrier_cluster_relaxed`.
__device__ inline void fence_mbarrier_init() {
  cuda::ptx::fence_mbarrier_init(cuda::ptx::sem_release, cuda::ptx::scope_cluster);
}

/// `mbarrier.arrive` counts one arrival in the barrier's current phase. It does not wait.
__device__ inline void mbarrier_arrive(Barrier& barrier) {
  static_cast<void>(cuda::ptx::mbarrier_arrive(&barrier));
}

/// `mbarrier.arrive.expect_tx` counts one arrival, and makes the current phase also wait for
/// `bytes` more bytes from TMA or `st_async`. PTX calls the bytes still to come the transaction
/// count (tx-count).
__device__ inline void mbarrier_arrive_expect_tx(Barrier& barrier, int bytes) {
  static_cast<void>(cuda::ptx::mbarrier_arrive_expect_tx(
      cuda::ptx::sem_release, cuda::ptx::scope_cta, cuda::ptx::space_shared, &barrier,
      static_cast<std::uint32_t>(bytes)));
}

/// `mapa` and `mbarrier.arrive.shared::cluster` count one arrival at block `rank`'s copy of this
/// barrier. This does not make the thread's earlier writes visible to that block. `cuda::ptx`
/// offers only the form that does, which would cost a fence at every stage.
__device__ inline void mbarrier_arrive_cluster(int rank, Barrier& barrier) {
  asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(mapa(rank, &barrier))
               : "memory");
}

/// `st.async` writes 16 bytes to the shared memory of another block of the cluster, and counts them
/// on an mbarrier there. Both addresses come from `mapa`.
__device__ inline void st_async(std::uint32_t target, const float (&values)[4],
                                std::uint32_t barrier) {
  asm volatile(
      "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.f32"
      " [%0], {%1, %2, %3, %4}, [%5];"
      :
      : "r"(target), "f"(values[0]), "f"(values[1]), "f"(values[2]), "f"(values[3]), "r"(barrier)
      : "memory");
}

/// `mbarrier.try_wait.parity`, in a loop, waits for the end of the phase with this parity: 0 for
/// the first phase, 1 for the second, 0 for the third. On a new barrier, parity 1 means the phase
/// before the first and does not wait.
__device__ inline void mbarrier_wait_parity(Barrier& barrier, int parity) {
  while (!cuda::ptx::mbarrier_try_wait_parity(&barrier, static_cast<std::uint32_t>(parity))) {
  }
}

}  // namespace ladder::ptx
