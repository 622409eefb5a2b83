/// @file
/// A bias in chapter 23's kernel. It is loaded while a tile's last wgmmas run, and added after
/// them.
#pragma once

#include "tiles.cuh"

namespace ladder::tile_scheduling {

/// Prefetches the bias into L2. One warp of each block calls this, and takes 32 cache lines.
template <typename T>
__device__ void prefetch_share(const Matrix<const T>& bias) {
  const std::int64_t line = std::int64_t{blockIdx.x} * warp_size + threadIdx.x % warp_size;
  if (line * swizzle_cols < bias.cols) ptx::prefetch_global_l2(bias.data + line * swizzle_cols);
}

/// A TileBias is the bias of one consumer's part of a tile, in a few of its registers.
template <typename T, int slabs, int block_n>
class TileBias {
 public:
  /// Starts the loads. With `swap_ab` the bias runs down the accumulator, and a thread needs two
  /// values for each slab. Otherwise it runs across, and each lane loads one pair in every 32.
  __device__ TileBias(const Matrix<const T>& bias, Corner corner, bool swap_ab) {
    const int lane = threadIdx.x % warp_size;
    const int warp_row = threadIdx.x / warp_size % ptx::warpgroup_warps * fragment_rows;
    const unsigned first =
        swap_ab ? corner.row + warp_row + fragment_position(lane, 0).row : corner.col + 2 * lane;
    const unsigned second = swap_ab ? fragment_rows / 2 : 1;
#pragma unroll
    for (int i = 0; i < 2 * pairs; ++i) {
      const unsigned col = first + i / 2 * 2 * warp_size + i % 2 * second;
      values_[i / 2][i % 2] = ptx::ld_global_b16_if(col < unsigned(bias.cols), bias.data + col);
    }
  }

  /// Adds to every element of the accumulator its bias.
  __device__ void add_to(Accumulator<slabs, block_n>& acc, bool swap_ab) const {
    constexpr int fragments = block_n / fragment_cols;
    if (swap_ab) {
#pragma unroll
      for (int e = 0; e < slabs * fragments * 4; ++e) {
        const int slab = e / 4 / fragments;
        acc[slab][e / 4 % fragments][e % 4] += unpack<T>(values_[slab][e % 4 / 2]).x;
      }
      return;
    }
#pragma unroll
    for (int j = 0; j < fragments; ++j) {  // Four lanes hold each fragment's columns.
      const std::uint32_t own = values_[j / 8][0] | std::uint32_t{values_[j / 8][1]} << 16;
      const float2 bias = unpack<T>(__shfl_sync(~0U, own, j % 8 * 4 + threadIdx.x % 4));
#pragma unroll
      for (int e = 0; e < 4 * slabs; ++e) acc[e / 4][j][e % 4] += e % 2 == 0 ? bias.x : bias.y;
    }
  }

 private:
  static constexpr int pairs = std::max(ceil_div(block_n, 2 * warp_size), slabs);

  std::uint16_t values_[pairs][2];
};

}  // namespace ladder::tile_scheduling
