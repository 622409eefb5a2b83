/// @file
/// Clusters (sm_90): blocks that run at the same time and can reach each other's shared memory.
#pragma once

#include <cuda/ptx>

#include "common/ptx/address.cuh"

namespace ladder::ptx {

/// This block's place in its cluster.
__device__ inline int cluster_ctarank() {
  return static_cast<int>(cuda::ptx::get_sreg_cluster_ctarank());
}

/// Waits until every thread of the cluster has got here or exited. Unlike `__syncthreads` it
/// publishes no writes, and so need not wait for any to land.
__device__ inline void barrier_cluster_relaxed() {
  cuda::ptx::barrier_cluster_arrive(cuda::ptx::sem_relaxed);
  cuda::ptx::barrier_cluster_wait();
}

/// The address, in block `rank`, of what is at `local` in this block's shared memory.
__device__ inline std::uint32_t mapa(int rank, const void* local) {
  std::uint32_t remote = 0;
  asm("mapa.shared::cluster.u32 %0, %1, %2;"
      : "=r"(remote)
      : "r"(cvta_to_shared(local)), "r"(rank));
  return remote;
}

}  // namespace ladder::ptx
