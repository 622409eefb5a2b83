/// @file
/// Chapter 13's epilogue: `stmatrix` moves a finished tile from registers to shared memory, and TMA
/// stores it from there to C.
#pragma once

#include "common/ptx/matrix_move.cuh"
#include "common/ptx/tma.cuh"
#include "common/ptx/wgmma.cuh"
#include "common/tile/store_fragments.cuh"
#include "common/tile/swizzle.hpp"
#include "common/tile/vector_access.cuh"
#include "common/tile/warp_layout.hpp"

namespace ladder::persistent_clusters {

/// A consumer stores its 64 × `block_n` tile in subtiles of 64×64, and a subtile in TMA boxes of
/// 8 rows.
constexpr int subtile_size = swizzle_cols;
constexpr int box_rows = swizzle_chunks;

/// A consumer has two subtile buffers in shared memory, and fills one while TMA reads the other.
template <typename T>
using Staging = SwizzledTile<T, subtile_size>[2];

/// The matrix C, described twice: for TMA, and for the ordinary stores at its right edge.
template <typename T>
struct Output {
  CUtensorMap map;
  Matrix<T> matrix;
};

/// Stores the box that starts at row `first_row` of the buffer to `corner + offset` in C. A whole
/// warp calls it.
template <typename T>
__device__ void store_box(const Output<T>& c, Position corner, Position offset,
                          SwizzledTile<T, subtile_size>& buffer, int first_row) {
  const int lane = threadIdx.x % warp_size;
  const Matrix<T> rest = c.matrix.from(corner.row, corner.col).from(offset.row, offset.col);
  if (rest.empty()) return;
  if (rest.cols >= subtile_size || rest.cols % vector_size<T> == 0) {
    if (lane != 0) return;
    ptx::cp_async_bulk_tensor_store(c.map, {corner.row + offset.row, corner.col + offset.col},
                                    buffer.elements[first_row]);
    return;
  }
  // TMA would write past the end of these rows, up to the next multiple of 16 bytes, so the lanes
  // store them instead.
#pragma unroll 1
  for (int v = lane; v < box_rows * swizzle_chunks; v += warp_size) {
    const auto [row, col] = vector_position<T>(v, subtile_size);
    store_vector(rest, row, col, load_vector(buffer.chunk(first_row + row, col)));
  }
}

/// The tile that a consumer has just finished, rounded to `T` and held in registers until it is
/// stored. It takes half as many registers as the accumulator, which it frees for the next tile.
/// The whole warpgroup calls each function.
template <typename T, int block_n, bool swap_ab>
class FinishedTile {
 public:
  /// Returns whether the store of every subtile has been started.
  [[nodiscard]] __device__ bool stored() const { return next_ == subtiles; }

  /// Rounds the accumulator and keeps the result. `at.row` is the tile's first row of the MMA's A
  /// operand, and `at.col` its first row of the B operand.
  __device__ void take(const ptx::WgmmaAccumulator<block_n>& acc, Position at) {
#pragma unroll
    for (int j = 0; j < square_count; ++j) pack_square<T>(squares_[j], acc, 2 * j);
    corner_ = swap_ab ? Position{at.col, at.row} : at;
    next_ = 0;
  }

  /// Starts to store the next subtile. Registers cannot be indexed at run time, so the loop unrolls
  /// into one copy of `store` for each subtile, and only the one for `next_` runs.
  __device__ void store_next_subtile(Staging<T>& staging, const Output<T>& c, int warpgroup) {
#pragma unroll
    for (int subtile = 0; subtile < subtiles; ++subtile) {
      if (subtile == next_) store(subtile, staging[subtile % 2], c, warpgroup);
    }
    ++next_;
  }

 private:
  static constexpr int square_count = ceil_div(block_n, square_side);
  static constexpr int subtiles = ceil_div(block_n, subtile_size);

  /// Writes one subtile to `buffer`, and starts the TMA stores that take it to C.
  __device__ void store(int subtile, SwizzledTile<T, subtile_size>& buffer, const Output<T>& c,
                        int warpgroup) const {
    const int lane = threadIdx.x % warp_size;
    const int warp_row = threadIdx.x / warp_size % ptx::warpgroup_warps * fragment_rows;
    const int start = subtile * subtile_size;
    // A warp stores the same rows of the buffer that it wrote, and need not wait for the others.
    // With `swap_ab` it writes columns, so its rows come from the whole warpgroup.
    const auto sync = [&] { swap_ab ? ptx::bar_sync_warpgroup(warpgroup) : __syncwarp(); };

    // Wait until TMA has read the buffer's old contents. The buffers alternate, so the newest store
    // may go on, except at a tile's first subtile: the last tile may have ended in this buffer.
    subtile == 0 ? ptx::cp_async_bulk_wait_group_read<0>()
                 : ptx::cp_async_bulk_wait_group_read<1>();
    sync();
#pragma unroll
    for (int j = 0; j < min(subtile_size, block_n - start); j += square_side) {
      const auto& square = squares_[(start + j) / square_side];
      if constexpr (swap_ab) {
        const auto [row, col] = square_row_transposed(lane);
        ptx::stmatrix_trans(buffer.chunk(j + row, warp_row + col), square);
      } else {
        const auto [row, col] = square_row(lane);
        ptx::stmatrix(buffer.chunk(warp_row + row, j + col), square);
      }
    }
    ptx::fence_proxy_async();
    sync();
#pragma unroll
    for (int i = 0; i < fragment_rows; i += box_rows) {
      const int row = warp_row + i;
      if (!swap_ab) store_box(c, corner_, {row, start}, buffer, row);
      if (swap_ab && start + row < block_n) store_box(c, corner_, {start + row, 0}, buffer, row);
    }
    __syncwarp();
    ptx::cp_async_bulk_commit_group();
  }

  std::uint32_t squares_[square_count][4];  // This lane's part of each of its warp's 16×16 squares.
  Position corner_;                         // The tile's top left corner in C.
  int next_ = subtiles;                     // The subtile to store next.
};

}  // namespace ladder::persistent_clusters
