/// @file
/// A finished tile's way out: from registers through `stmatrix` to shared memory, and by TMA to C.
#pragma once

#include "common/ptx/matrix_move.cuh"
#include "common/ptx/tma.cuh"
#include "common/ptx/wgmma.cuh"
#include "common/tile/store_fragments.cuh"
#include "common/tile/swizzle.hpp"
#include "common/tile/vector_access.cuh"
#include "common/tile/warp_layout.hpp"

namespace ladder::persistent_clusters {

/// A consumer's 64 × width tile leaves in 64×64 chunks, and a chunk in slabs of 8 rows.
constexpr int subtile_size = swizzle_cols;
constexpr int box_rows = swizzle_chunks;

/// Two buffers, so that one is filled while TMA reads the other.
template <typename T>
using Staging = SwizzledTile<T, subtile_size>[2];

template <typename T>
struct Output {
  CUtensorMap map;
  Matrix<T> matrix;
};

/// A warp sends the slab at row `first_row` of the buffer to `corner + offset` in C.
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
  // TMA would write past the end of these rows, up to the next multiple of 16 bytes.
#pragma unroll 1
  for (int v = lane; v < box_rows * swizzle_chunks; v += warp_size) {
    const auto [row, col] = vector_position<T>(v, subtile_size);
    store_vector(rest, row, col, load_vector(buffer.chunk(first_row + row, col)));
  }
}

/// A consumer's last tile, rounded to `T`. It takes half as many registers as the sums, and frees
/// them for the next tile. The whole warpgroup calls each function.
template <typename T, int block_n, bool swap_ab>
class FinishedTile {
 public:
  [[nodiscard]] __device__ bool stored() const { return next_ == subtiles; }

  /// `at` is the tile's first row of the left operand, and of the right.
  __device__ void take(const ptx::WgmmaAccumulator<block_n>& acc, Position at) {
#pragma unroll
    for (int j = 0; j < square_count; ++j) pack_square<T>(squares_[j], acc, 2 * j);
    corner_ = swap_ab ? Position{at.col, at.row} : at;
    next_ = 0;
  }

  /// Registers cannot be indexed at run time, so this is a copy of `store` for each chunk.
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

  __device__ void store(int subtile, SwizzledTile<T, subtile_size>& buffer, const Output<T>& c,
                        int warpgroup) const {
    const int lane = threadIdx.x % warp_size;
    const int warp_row = threadIdx.x / warp_size % ptx::warpgroup_warps * fragment_rows;
    const int start = subtile * subtile_size;
    // Unswapped, a warp sends the very rows that it wrote. Swapped, it wrote columns.
    const auto sync = [&] { swap_ab ? ptx::bar_sync_warpgroup(warpgroup) : __syncwarp(); };

    // The buffer's last user is two chunks back or, for a tile's first chunk, perhaps only one.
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

  std::uint32_t squares_[square_count][4];
  Position corner_;  // In C.
  int next_ = subtiles;
};

}  // namespace ladder::persistent_clusters
