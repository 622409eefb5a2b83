/// @file
/// Chapter 25's tile scheduler, which turns the groups' ends into tiles on the GPU.
///
/// Tiles are numbered expert by expert, so finding tile `index` takes a prefix sum of the groups'
/// tile counts. A warp computes it for 32 experts at a time, one in each lane. A persistent block
/// asks for rising numbers, so the warp only ever moves forward, and needs no table.
#pragma once

#include "common/core/matrix.hpp"
#include "common/tile/vector_access.cuh"

namespace ladder::grouped_gemm {

constexpr unsigned all_lanes = ~0U;

/// A TileShape says how a kernel cuts a group's part of C into tiles.
struct TileShape {
  int max_rows;  ///< The most rows in a tile: a multiple of `row_step`.
  int row_step;  ///< The kernel multiplies rows in multiples of this. It is a power of two.
  int cols;
};

/// A Tile is some rows of one group, by `TileShape::cols` columns of C.
struct Tile {
  int expert;
  int row;       ///< Its first row in A and in C.
  int rows;      ///< At least 1. No row of it lies outside the group. 0 says that no tile is left.
  int col;       ///< Its first column in C, which is a row of the expert's weights.
  int size = 0;  ///< The rows of its group's largest tile. Only the last tile may have fewer.
};

/// Returns `combine` of the values of this lane and all the lanes below it: an inclusive scan.
template <typename Combine>
__device__ int warp_scan(int value, const Combine& combine) {
  const int lane = threadIdx.x % warp_size;
#pragma unroll
  for (int distance = 1; distance < warp_size; distance *= 2) {
    const int below = __shfl_up_sync(all_lanes, value, distance);
    if (lane >= distance) value = combine(below, value);
  }
  return value;
}

/// A GroupScheduler belongs to one warp, all of whose lanes call each function together. It reads
/// `ends`, so under PDL it must come after the wait.
class GroupScheduler {
 public:
  __device__ GroupScheduler(const Matrix<const int>& ends, int c_rows, int c_cols, TileShape shape)
      : ends_(ends), c_rows_(c_rows), col_tiles_(ceil_div(c_cols, shape.cols)), shape_(shape) {}

  /// Returns tile `index`, which must not be less than it was in the call before.
  __device__ Tile find(unsigned index) {
    unsigned later = 0;  // The lanes whose expert's tiles end after this one.
    while ((later = __ballot_sync(all_lanes, unsigned(tiles_end_) > index)) == 0) {
      if (experts_read_ >= unsigned(ends_.cols)) return {};
      read_next_experts();
    }
    const int lane = __ffs(static_cast<int>(later)) - 1;
    const int expert = static_cast<int>(experts_read_ - warp_size) + lane;
    const int start = __shfl_sync(all_lanes, start_, lane);
    const int end = __shfl_sync(all_lanes, end_, lane);
    const int first_tile = __shfl_sync(all_lanes, tiles_start_, lane);
    return tile_in_group(expert, start, end - start, static_cast<int>(index) - first_tile);
  }

 private:
  /// A band is this many rows of tiles, whose rows of A stay in L2 while the weights pass by.
  static constexpr int band = 16;

  /// Gives each lane the rows and the tiles of one of the next 32 experts. The running maximum and
  /// the cut to C's rows make groups that are in order and inside C, whatever `ends` holds.
  __device__ void read_next_experts() {
    const int lane = threadIdx.x % warp_size;
    const int rows_before = __shfl_sync(all_lanes, end_, warp_size - 1);
    const int tiles_before = __shfl_sync(all_lanes, tiles_end_, warp_size - 1);
    const unsigned expert = experts_read_ + lane;
    const int given = expert < unsigned(ends_.cols) ? ends_.data[expert] : 0;
    experts_read_ += warp_size;

    const auto larger = [](int a, int b) { return max(a, b); };
    end_ = min(warp_scan(max(given, rows_before), larger), c_rows_);
    const int end_below = __shfl_up_sync(all_lanes, end_, 1);
    start_ = lane == 0 ? rows_before : end_below;

    const int tiles = ceil_div(end_ - start_, shape_.max_rows) * col_tiles_;
    tiles_end_ = tiles_before + warp_scan(tiles, [](int a, int b) { return a + b; });
    tiles_start_ = tiles_end_ - tiles;
  }

  /// Returns tile `index` of the group of `rows` rows from `start` on.
  [[nodiscard]] __device__ Tile tile_in_group(int expert, int start, int rows, int index) const {
    if (rows <= shape_.max_rows) return {expert, start, rows, index * shape_.cols, rows};

    // Tiles that run at the same time share their weights, as in chapter 13's rasterization.
    const int row_tiles = ceil_div(rows, shape_.max_rows);
    const int top = index / col_tiles_ / band * band;
    const int band_rows = min(band, row_tiles - top);
    const int within = index - top * col_tiles_;
    const int col = within / band_rows;
    const int row = top + within % band_rows;

    // The tiles take the fewest rows that need no more of them, and the last takes what is left.
    const int size = ceil_div(ceil_div(rows, shape_.row_step), row_tiles) * shape_.row_step;
    return {expert, start + row * size, min(size, rows - row * size), col * shape_.cols, size};
  }

  Matrix<const int> ends_;
  int c_rows_;
  int col_tiles_;
  TileShape shape_;
  unsigned experts_read_ = 0;
  int start_ = 0;  // This lane's expert has the rows from `start_` to before `end_`,
  int end_ = 0;
  int tiles_start_ = 0;  // and the tiles from `tiles_start_` to before `tiles_end_`.
  int tiles_end_ = 0;
};

/// Clears the rows of C that lie past the last group. Each of the grid's `warps` warps calls this
/// with its own `warp`.
template <typename T>
__device__ void clear_rows_past_groups(const Matrix<const int>& ends, const Matrix<T>& c,
                                       unsigned warp, unsigned warps) {
  const unsigned lane = threadIdx.x % warp_size;
  int end = 0;
  for (unsigned expert = lane; expert < unsigned(ends.cols); expert += warp_size) {
    end = max(end, ends.data[expert]);
  }
  for (unsigned row = __reduce_max_sync(all_lanes, end) + warp; row < c.rows; row += warps) {
    for (unsigned col = lane * vector_size<T>; col < c.cols; col += warp_size * vector_size<T>) {
      store_vector(c.from(row, col), 0, 0, Vector<T>{});
    }
  }
}

}  // namespace ladder::grouped_gemm
