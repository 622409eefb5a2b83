/// @file
/// Clusters (sm_90): blocks that run at the same time and can reach each other's shared memory,
/// which is then called distributed shared memory. PTX calls a block a CTA.
#pragma once

#include <cuda/ptx>

#include "common/ptx/address.cuh"

namespace ladder::ptx {

/// `mov` from the special register `%cluster_ctarank` reads this block's rank: its index in its
/// cluster.
__device__ inline int cluster_ctarank() {
  return static_cast<int>(cuda::ptx::get_sreg_cluster_ctarank());
}

/// `barrier.cluster.arrive.relaxed` counts this thread at the cluster's barrier, and does not wait.
__device__ inline void barrier_cluster_arrive_relaxed() {
  cuda::ptx::barrier_cluster_arrive(cuda::ptx::sem_relaxed);
}

/// `barrier.cluster.wait` waits until every thread of the cluster has arrived or exited.
__device__ inline void barrier_cluster_wait() { cuda::ptx::barrier_cluster_wait(); }

/// Arrives at the cluster's barrier and waits there.
///
/// This is weaker than cooperative groups' `cluster.sync()`, whose arrival is a release: there, as
/// at `__syncthreads`, what a thread wrote before the barrier is visible to the others after it.
/// Here the arrival is relaxed, so it does not wait for earlier writes and does not make them
/// visible. Data that crosses this barrier needs a fence of its own, such as `fence_mbarrier_init`.
__device__ inline void barrier_cluster_relaxed() {
  barrier_cluster_arrive_relaxed();
  barrier_cluster_wait();
}

/// `mapa` maps an address in this block's shared memory to the same place in block `rank` of the
/// cluster.
__device__ inline std::uint32_t mapa(int rank, const void* local) {
  std::uint32_t remote = 0;
  asm("mapa.shared::cluster.u32 %0, %1, %2;"
      : "=r"(remote)
      : "r"(cvta_to_shared(local)), "r"(rank));
  return remote;
}

}  // namespace ladder::ptx
