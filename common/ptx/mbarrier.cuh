/// @file
/// `mbarrier` (sm_90 in these forms): a barrier in shared memory that counts both arriving
/// threads and arriving bytes. When both counts are met its phase ends and the next one starts.
#pragma once

#include <cuda/ptx>

#include "common/ptx/cluster.cuh"

namespace ladder::ptx {

/// An mbarrier is an opaque 64-bit word in shared memory.
using Barrier = std::uint64_t;

/// A wait's scope is the set of threads that PTX promises to synchronise it with. It must be the
/// cluster if another block arrives at the barrier, or sends bytes to it. Make it a constant: a
/// branch on it in a mainloop costs far more than the wider scope does.
enum class Scope : std::uint8_t {
  cta,      ///< `.acquire.cta`: this block's threads.
  cluster,  ///< `.acquire.cluster`: the cluster's threads. Each such wait also empties L1.
  /// The cluster's threads, but only what they did in shared memory. This leaves L1 alone, and
  /// instead waits for the thread's own loads and TMA stores.
  cluster_shared,
};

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
/// count (tx-count). The arrival is relaxed: it does not publish what this thread has stored.
__device__ inline void mbarrier_arrive_expect_tx(Barrier& barrier, int bytes) {
  asm volatile("mbarrier.arrive.expect_tx.relaxed.cluster.shared::cta.b64 _, [%0], %1;"
               :
               : "r"(cvta_to_shared(&barrier)), "r"(bytes)
               : "memory");
}

/// `mapa` and `mbarrier.arrive.relaxed.cluster` count one arrival at block `rank`'s copy of this
/// barrier. Being relaxed, it orders none of this thread's ordinary loads and stores. That is
/// enough to release what only wgmmas have read, once they have been waited for. With `.release`,
/// every arrival would first wait for a fence across the whole GPU. `cuda::ptx` has this form too,
/// but not in CUDA 12.8.
__device__ inline void mbarrier_arrive_cluster(int rank, Barrier& barrier) {
  asm volatile("mbarrier.arrive.relaxed.cluster.shared::cluster.b64 _, [%0];"
               :
               : "r"(mapa(rank, &barrier))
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

/// `mbarrier.test_wait.parity` returns at once whether the phase with this parity has ended. If it
/// has, this thread is synchronised with its block as by `mbarrier_wait_parity`.
__device__ inline bool mbarrier_test_parity(Barrier& barrier, int parity) {
  return cuda::ptx::mbarrier_test_wait_parity(cuda::ptx::sem_acquire, cuda::ptx::scope_cta,
                                              &barrier, static_cast<std::uint32_t>(parity));
}

/// `mbarrier.try_wait.parity`, in a loop, waits for the end of the phase with this parity: 0 for
/// the first phase, 1 for the second, 0 for the third. On a new barrier, parity 1 means the phase
/// before the first and does not wait.
__device__ inline void mbarrier_wait_parity(Barrier& barrier, int parity,
                                            Scope scope = Scope::cta) {
  const auto acquire = [&](auto qualifier) {
    while (!cuda::ptx::mbarrier_try_wait_parity(cuda::ptx::sem_acquire, qualifier, &barrier,
                                                static_cast<std::uint32_t>(parity))) {
    }
  };
  if (scope == Scope::cta) return acquire(cuda::ptx::scope_cta);
  if (scope == Scope::cluster) return acquire(cuda::ptx::scope_cluster);
  for (int ended = 0; ended == 0;) {  // NOLINT(bugprone-infinite-loop): the asm sets `ended`.
    asm volatile(
        "{\n.reg .pred p;\n"
        "mbarrier.try_wait.parity.relaxed.cluster.shared::cta.b64 p, [%1], %2;\n"
        "selp.b32 %0, 1, 0, p;\n}"
        : "=r"(ended)
        : "r"(cvta_to_shared(&barrier)), "r"(parity)
        : "memory");
  }
  asm volatile("fence.acquire.sync_restrict::shared::cluster.cluster;" ::: "memory");
}

}  // namespace ladder::ptx
