/// @file
/// Split-K within a cluster (chapter 14): its blocks add their partial accumulators through
/// distributed shared memory. Each warp deals with its own 16 rows, and waits for no neighbour.
#pragma once

#include "common/ptx/mbarrier.cuh"
#include "common/ptx/wgmma.cuh"
#include "common/tile/fragment.hpp"
#include "common/tile/vector_access.cuh"
#include "common/tile/warp_layout.hpp"

namespace ladder {

/// One warp's sums, in the order of its registers: a warp reads or writes each row at once.
template <int block_n>
using Partials = Vector<float>[block_n / fragment_cols][warp_size];

/// Writes this warp's sums to block `owner`'s copy of `partials`.
template <int block_n>
__device__ void send_partials(const ptx::WgmmaAccumulator<block_n>& acc, int owner,
                              Partials<block_n>& partials, ptx::Barrier& arrived) {
  const std::uint32_t first = ptx::mapa(owner, &partials[0][threadIdx.x % warp_size]);
  const std::uint32_t barrier = ptx::mapa(owner, &arrived);
#pragma unroll
  for (int j = 0; j < block_n / fragment_cols; ++j) {
    ptx::st_async(first + j * sizeof(partials[0]), acc[j], barrier);
  }
}

template <int block_n>
__device__ void add_partials(ptx::WgmmaAccumulator<block_n>& acc,
                             const Partials<block_n>& partials) {
#pragma unroll
  for (int j = 0; j < block_n / fragment_cols; ++j) {
    const Vector<float> part = load_vector(partials[j][threadIdx.x % warp_size].element);
    for (int i = 0; i < vec_width; ++i) acc[j][i] += part[i];
  }
}

/// Warp `w` of block `w % splits` owns those 16 rows of C. The same warp of each other block sends
/// it their sums, and it adds them in the order of their ranks: the same bits at every run.
/// `partials` has room for `splits - 1` shares. Returns whether this warp is the owner, and so has
/// the total.
template <int block_n>
__device__ bool reduce_split_k(ptx::WgmmaAccumulator<block_n>& acc, Partials<block_n>* partials,
                               ptx::Barrier& arrived, int splits, int split, int warp) {
  const int owner = warp & (splits - 1);
  if (owner != split) {
    send_partials<block_n>(acc, owner, partials[split < owner ? split : split - 1], arrived);
    return false;
  }
  if (splits > 1) ptx::mbarrier_wait_parity(arrived, 0);
#pragma unroll 1
  for (int other = 0; other < splits - 1; ++other) add_partials<block_n>(acc, partials[other]);
  __syncwarp();
  return true;
}

}  // namespace ladder
