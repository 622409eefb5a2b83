/// @file
/// An epilogue without TMA (chapter 14): a warp rounds its 16 rows of a wgmma accumulator, and
/// stores them to C in 16-byte vectors.
#pragma once

#include "common/ptx/matrix_move.cuh"
#include "common/ptx/wgmma.cuh"
#include "common/tile/store_fragments.cuh"
#include "common/tile/vector_access.cuh"
#include "common/tile/warp_layout.hpp"

namespace ladder {

/// StagedRows is the shared memory in which a warp's 16 rounded rows wait to be stored. Padding
/// makes each row an odd number of vectors long, which avoids bank conflicts.
template <typename T, int block_n>
using StagedRows = T[fragment_rows][block_n + vector_size<T>];

/// Rounds a warp's accumulator to `T`, and writes it to shared memory with `stmatrix`.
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

/// Rounds a warp's 16 rows and writes them to the top left of `c`. They pass through `scratch`, in
/// shared memory, so that neighbouring lanes can store neighbouring vectors.
template <int block_n, typename T>
__device__ void store_rows(const Matrix<T>& c, const ptx::WgmmaAccumulator<block_n>& acc,
                           void* scratch) {
  constexpr int count = block_n / square_side;  // Each lane stores this many vectors.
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
