/// @file
/// A warp's 16 rows of sums on their way out (chapter 14): added across a cluster's splits through
/// distributed shared memory, then stored. No warp waits for its neighbours.
#pragma once

#include "common/ptx/matrix_move.cuh"
#include "common/ptx/mbarrier.cuh"
#include "common/ptx/wgmma.cuh"
#include "common/tile/store_fragments.cuh"
#include "common/tile/vector_access.cuh"
#include "common/tile/warp_layout.hpp"

namespace ladder {

/// One warp's sums, in the order of its registers: a warp reads or writes each row at once.
template <int block_n>
using Partials = Vector<float>[block_n / fragment_cols][warp_size];

/// Writes this warp's sums to block `owner`'s copy of `share`.
template <int block_n>
__device__ void send_partials(const ptx::WgmmaAccumulator<block_n>& acc, int owner,
                              Partials<block_n>& share, ptx::Barrier& arrived) {
  const std::uint32_t first = ptx::mapa(owner, &share[0][threadIdx.x % warp_size]);
  const std::uint32_t barrier = ptx::mapa(owner, &arrived);
#pragma unroll
  for (int j = 0; j < block_n / fragment_cols; ++j) {
    ptx::st_async(first + j * sizeof(share[0]), acc[j], barrier);
  }
}

template <int block_n>
__device__ void add_partials(ptx::WgmmaAccumulator<block_n>& acc, const Partials<block_n>& share) {
#pragma unroll
  for (int j = 0; j < block_n / fragment_cols; ++j) {
    const Vector<float> part = load_vector(share[j][threadIdx.x % warp_size].element);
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

/// Where a warp's rows wait, rounded. Their pitch is an odd number of vectors: no bank conflicts.
template <typename T, int block_n>
using StagedRows = T[fragment_rows][block_n + vector_size<T>];

template <int block_n, typename T>
__device__ void stage_rows(StagedRows<T, block_n>& rows,
                           const ptx::WgmmaAccumulator<block_n>& acc) {
  const Position own = square_row(threadIdx.x % warp_size);
#pragma unroll
  for (int j = 0; j < block_n / square_side; ++j) {
    std::uint32_t square[4];
    pack_square<T>(square, acc, 2 * j);
    ptx::stmatrix(&rows[own.row][j * square_side + own.col], square);
  }
}

/// A warp rounds its 16 rows and writes them to the top left of `c`. They pass through `scratch`,
/// so that neighbouring lanes can store neighbouring vectors.
template <int block_n, typename T>
__device__ void store_rows(const Matrix<T>& c, const ptx::WgmmaAccumulator<block_n>& acc,
                           void* scratch) {
  constexpr int count = block_n / square_side;  // Of vectors for each lane.
  auto& rows = *static_cast<StagedRows<T, block_n>*>(scratch);
  const int lane = threadIdx.x % warp_size;
  stage_rows<block_n>(rows, acc);
  __syncwarp();

  const auto place = [&](int v) { return vector_position<T>(v * warp_size + lane, block_n); };
  const auto staged = [&](int v) { return load_vector(&rows[place(v).row][place(v).col]); };
  if (!whole_tile(c, 1, block_n)) {
#pragma unroll 1
    for (int v = 0; v < count; ++v) store_vector(c, place(v).row, place(v).col, staged(v));
    return;
  }
  Vector<T> vectors[count];
#pragma unroll
  for (int v = 0; v < count; ++v) vectors[v] = staged(v);
#pragma unroll
  for (int v = 0; v < count; ++v) {
    if (place(v).row < c.rows) store_global(&c(place(v).row, place(v).col), vectors[v]);
  }
}

}  // namespace ladder
