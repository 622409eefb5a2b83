/// @file
/// The epilogue of steps 4 and 5: a warp stores its 16 rows of C through shared memory and TMA.
#pragma once

#include "common/ptx/matrix_move.cuh"
#include "common/ptx/tma.cuh"
#include "common/ptx/wgmma.cuh"
#include "common/tile/store_fragments.cuh"
#include "common/tile/swizzle.hpp"

namespace ladder::persistent_clusters::steps {

/// A warp's 16×256 part of a tile is stored in four subtiles. Each is one box for TMA.
constexpr int subtiles = 4;
constexpr int subtile_cols = swizzle_cols;
constexpr int subtile_squares = subtile_cols / square_side;

/// A warp has two buffers in shared memory, and fills one while TMA reads the other.
using Buffers = SwizzledTile<fp16, fragment_rows>[2];

/// Rounded holds a warp's finished rows in fp16, in half as many registers as the accumulator.
struct Rounded {
  std::uint32_t squares[subtiles * subtile_squares][4];
  Position corner;  ///< Where they belong in C.

  /// Rounds the accumulator, which is then free for the next tile.
  __device__ void take(const ptx::WgmmaAccumulator<subtiles * subtile_cols>& acc, Position at) {
#pragma unroll
    for (int j = 0; j < subtiles * subtile_squares; ++j) pack_square<fp16>(squares[j], acc, 2 * j);
    corner = at;
  }
};

/// Writes subtile `index` to a buffer, and starts the TMA store that takes it to C. The whole warp
/// calls this, with an `index` that the compiler knows.
__device__ inline void store_subtile(const Rounded& rows, int index, Buffers& buffers,
                                     const CUtensorMap& c) {
  const int lane = threadIdx.x % warp_size;
  const auto [row, col] = square_row(lane);
  auto& buffer = buffers[index % 2];
  ptx::cp_async_bulk_wait_group_read<1>();  // TMA has read this buffer's last subtile.
  __syncwarp();
#pragma unroll
  for (int j = 0; j < subtile_squares; ++j) {
    ptx::stmatrix(buffer.chunk(row, j * square_side + col),
                  rows.squares[index * subtile_squares + j]);
  }
  ptx::fence_proxy_async();  // What this lane wrote is now visible to TMA,
  __syncwarp();              // and so is what the others wrote.
  if (lane == 0) {
    ptx::cp_async_bulk_tensor_store(c, {rows.corner.row, rows.corner.col + index * subtile_cols},
                                    &buffer);
    ptx::cp_async_bulk_commit_group();
  }
}

}  // namespace ladder::persistent_clusters::steps
