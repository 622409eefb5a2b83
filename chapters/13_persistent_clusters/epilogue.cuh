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
constexpr int chunk_size = swizzle_cols;
constexpr int slab_rows = swizzle_chunks;

/// Two buffers, so that one is filled while TMA reads the other.
template <typename T>
using Staging = SwizzledTile<T, chunk_size>[2];

template <typename T>
struct Output {
  CUtensorMap map;
  Matrix<T> matrix;
};

/// A warp sends the slab at row `first` of the buffer to `corner + offset` in C.
template <typename T>
__device__ void send_slab(const Output<T>& c, Position corner, Position offset,
                          SwizzledTile<T, chunk_size>& buffer, int first) {
  const int lane = threadIdx.x % warp_size;
  const Matrix<T> rest = c.matrix.from(corner.row, corner.col).from(offset.row, offset.col);
  if (rest.empty()) return;
  if (rest.cols >= chunk_size || rest.cols % vector_size<T> == 0) {
    if (lane != 0) return;
    ptx::cp_async_bulk_tensor_store(c.map, {corner.row + offset.row, corner.col + offset.col},
                                    buffer.elements[first]);
    return;
  }
  // TMA would write past the end of these rows, up to the next multiple of 16 bytes.
#pragma unroll 1
  for (int v = lane; v < slab_rows * swizzle_chunks; v += warp_size) {
    const auto [row, col] = vector_position<T>(v, chunk_size);
    store_vector(rest, row, col, load_vector(buffer.chunk(first + row, col)));
  }
}

/// A consumer's last tile, rounded to `T`. It takes half as many registers as the sums, and frees
/// them for the next tile. The whole warpgroup calls each function.
template <typename T, int width, bool swapped>
class FinishedTile {
 public:
  [[nodiscard]] __device__ bool sent() const { return next_ == chunks; }

  /// `at` is the tile's first row of the left operand, and of the right.
  __device__ void take(const ptx::WgmmaAccumulator<width>& acc, Position at) {
#pragma unroll
    for (int j = 0; j < square_count; ++j) pack_square<T>(squares_[j], acc, 2 * j);
    corner_ = swapped ? Position{at.col, at.row} : at;
    next_ = 0;
  }

  /// Registers cannot be indexed at run time, so this is a copy of `send` for each chunk.
  __device__ void send_next_chunk(Staging<T>& staging, const Output<T>& c, int warpgroup) {
#pragma unroll
    for (int chunk = 0; chunk < chunks; ++chunk) {
      if (chunk == next_) send(chunk, staging[chunk % 2], c, warpgroup);
    }
    ++next_;
  }

 private:
  static constexpr int square_count = ceil_div(width, square_side);
  static constexpr int chunks = ceil_div(width, chunk_size);

  __device__ void send(int chunk, SwizzledTile<T, chunk_size>& buffer, const Output<T>& c,
                       int warpgroup) const {
    const int lane = threadIdx.x % warp_size;
    const int own = threadIdx.x / warp_size % ptx::warpgroup_warps * fragment_rows;
    const int first = chunk * chunk_size;
    // Unswapped, a warp sends the very rows that it wrote. Swapped, it wrote columns.
    const auto sync = [&] { swapped ? ptx::bar_sync_warpgroup(warpgroup) : __syncwarp(); };

    // The buffer's last user is two chunks back or, for a tile's first chunk, perhaps only one.
    chunk == 0 ? ptx::cp_async_bulk_wait_group_read<0>() : ptx::cp_async_bulk_wait_group_read<1>();
    sync();
#pragma unroll
    for (int j = 0; j < min(chunk_size, width - first); j += square_side) {
      const auto& square = squares_[(first + j) / square_side];
      if constexpr (swapped) {
        const auto [row, col] = square_row_transposed(lane);
        ptx::stmatrix_trans(buffer.chunk(j + row, own + col), square);
      } else {
        const auto [row, col] = square_row(lane);
        ptx::stmatrix(buffer.chunk(own + row, j + col), square);
      }
    }
    ptx::fence_proxy_async();
    sync();
#pragma unroll
    for (int i = 0; i < fragment_rows; i += slab_rows) {
      const int row = own + i;
      if (!swapped) send_slab(c, corner_, {row, first}, buffer, row);
      if (swapped && first + row < width) send_slab(c, corner_, {first + row, 0}, buffer, row);
    }
    __syncwarp();
    ptx::cp_async_bulk_commit_group();
  }

  std::uint32_t squares_[square_count][4];
  Position corner_;  // In C.
  int next_ = chunks;
};

}  // namespace ladder::persistent_clusters
