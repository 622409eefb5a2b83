/// @file
/// Rasterization: the order in which the tiles of C are given to blocks.
#pragma once

#include <cstdint>

#include "common/core/matrix.hpp"
#include "common/tile/divisor.hpp"

namespace ladder {

/// Returns how many `tile_m` × `tile_n` tiles cover the matrix.
template <typename T>
__host__ __device__ std::int64_t tile_count(const Matrix<T>& matrix, int tile_m, int tile_n) {
  return std::int64_t{ceil_div(matrix.rows, tile_m)} * ceil_div(matrix.cols, tile_n);
}

/// Returns the top left corner of tile `index`. Tiles are numbered in row-major order: along a row
/// of tiles, then down.
template <typename T>
__host__ __device__ Position tile_corner(const Matrix<T>& matrix, int tile_m, int tile_n,
                                         unsigned index) {
  const unsigned tiles_n = ceil_div(matrix.cols, tile_n);
  return {static_cast<int>(index / tiles_n) * tile_m, static_cast<int>(index % tiles_n) * tile_n};
}

/// The TileScheduler orders the tiles so that those that run together share their inputs in L2
/// (chapter 13). It cuts the tiles into groups of `group_m` rows, and walks each group column by
/// column. Every other group runs right to left, so that it starts with the columns that the group
/// before it left in L2.
struct TileScheduler {
  /// `rows` and `cols` count tiles, and their product must fit in an int.
  constexpr TileScheduler(int rows, int cols, int group_m)
      : rows(rows),
        cols(cols),
        group_m(group_m),
        group_tiles_(min(group_m, rows) * cols),
        full_group_rows_(group_m),
        last_group_rows_(rows % group_m) {}

  [[nodiscard]] __host__ __device__ int count() const { return rows * cols; }

  // [tile-order]
  /// Returns the row and column, counted in tiles, of tile `index`.
  __host__ __device__ Position operator[](int index) const {
    const int group = index / group_tiles_;
    const int top = group * group_m;
    const int group_rows = min(group_m, rows - top);
    const int within = index - top * cols;
    const int col = group_rows == group_m ? within / full_group_rows_ : within / last_group_rows_;
    return {top + within - col * group_rows, group % 2 == 0 ? col : cols - 1 - col};
  }
  // [tile-order]

  int rows;     ///< The number of rows of tiles.
  int cols;     ///< The number of columns of tiles.
  int group_m;  ///< The rows of tiles in each group. The last group may have fewer.

 private:
  Divisor group_tiles_;
  Divisor full_group_rows_;
  Divisor last_group_rows_;
};

}  // namespace ladder
