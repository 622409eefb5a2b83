/// @file
/// Which tile of C a block works on.
#pragma once

#include <cstdint>

#include "common/core/matrix.hpp"
#include "common/tile/divisor.hpp"

namespace ladder {

/// How many `tile_m` × `tile_n` tiles cover the matrix.
template <typename T>
__host__ __device__ std::int64_t tile_count(const Matrix<T>& matrix, int tile_m, int tile_n) {
  return std::int64_t{ceil_div(matrix.rows, tile_m)} * ceil_div(matrix.cols, tile_n);
}

/// The top left corner of tile `index`, counting as one reads: along a row of tiles, then down.
template <typename T>
__host__ __device__ Position tile_corner(const Matrix<T>& matrix, int tile_m, int tile_n,
                                         unsigned index) {
  const unsigned tiles_n = ceil_div(matrix.cols, tile_n);
  return {static_cast<int>(index / tiles_n) * tile_m, static_cast<int>(index % tiles_n) * tile_n};
}

/// An order in which tiles that are worked on together share their inputs in L2 (chapter 13).
/// It cuts the tiles into bands of `group_m` rows and walks each band column by column. Every other
/// band runs right to left, so that it starts with the columns that the last one left in L2.
struct TileScheduler {
  /// `rows * cols` must fit in an int.
  constexpr TileScheduler(int rows, int cols, int group_m)
      : rows(rows),
        cols(cols),
        group_m(group_m),
        group_tiles_(min(group_m, rows) * cols),
        full_group_rows_(group_m),
        last_group_rows_(rows % group_m) {}

  [[nodiscard]] __host__ __device__ int count() const { return rows * cols; }

  /// The row and column, counted in tiles, of tile `index`.
  __host__ __device__ Position operator[](int index) const {
    const int group = index / group_tiles_;
    const int top = group * group_m;
    const int group_rows = min(group_m, rows - top);
    const int within = index - top * cols;
    const int col = group_rows == group_m ? within / full_group_rows_ : within / last_group_rows_;
    return {top + within - col * group_rows, group % 2 == 0 ? col : cols - 1 - col};
  }

  int rows;  ///< Of tiles.
  int cols;
  int group_m;

 private:
  Divisor group_tiles_;
  Divisor full_group_rows_;
  Divisor last_group_rows_;
};

}  // namespace ladder
