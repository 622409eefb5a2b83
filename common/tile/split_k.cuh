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

// [send]
/// Partials holds one warp's accumulator over one block's part of K, in the order of its registers.
/// Row `j` has `acc[j]` of all 32 lanes, so the warp reads or writes a row in one access.
template <int block_n>
using Partials = Vector<float>[block_n / fragment_cols][warp_size];

/// Writes this warp's accumulator to block `owner`'s copy of `partials`. That block's copy of
/// `arrived` counts the bytes.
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
// [send]

/// Adds the partials that another block has sent to this warp's accumulator.
template <int block_n>
__device__ void add_partials(ptx::WgmmaAccumulator<block_n>& acc,
                             const Partials<block_n>& partials) {
#pragma unroll
  for (int j = 0; j < block_n / fragment_cols; ++j) {
    const Vector<float> part = load_vector(partials[j][threadIdx.x % warp_size].element);
    for (int i = 0; i < vec_width; ++i) acc[j][i] += part[i];
  }
}

/// Adds up one warp's 16 rows of the accumulator over the `splits` blocks of the cluster. Block
/// `warp % splits` owns those rows of C. The same warp of each other block sends it partials, and
/// the owner adds them in the order of their ranks, so every run gives the same bits.
///
/// `split` is this block's rank, and `partials` has room for `splits - 1` senders. Returns whether
/// this warp is the owner, and so has the total in `acc`.
template <int block_n>
__device__ bool reduce_split_k(ptx::WgmmaAccumulator<block_n>& acc, Partials<block_n>* partials,
                               ptx::Barrier& arrived, int splits, int split, int warp) {
  const int owner = warp & (splits - 1);
  if (owner != split) {
    send_partials<block_n>(acc, owner, partials[split < owner ? split : split - 1], arrived);
    return false;
  }
  if (splits > 1) ptx::mbarrier_wait_parity(arrived, 0, ptx::Scope::cluster);
#pragma unroll 1
  for (int other = 0; other < splits - 1; ++other) add_partials<block_n>(acc, partials[other]);
  __syncwarp();  // The caller may now reuse the memory of `partials`.
  return true;
}

}  // namespace ladder
