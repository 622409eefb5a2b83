/// @file
/// Which thread loads and computes which elements in the warp-tiled fp32 kernels (chapter 05).
#pragma once

#include "common/core/integer.hpp"

namespace ladder {

/// A 16-byte vector holds this many floats.
constexpr int vec_width = vector_size<float>;

/// A's transposed tile is padded by this many columns, which shifts each row four banks along.
constexpr int transposed_padding = vec_width;

/// Returns where vector `index` is in a tile of A that has `rows` rows. Two lanes share a row, so
/// that they read a whole 32-byte sector; a warp covers 16 rows, so that its transposed stores hit
/// 32 banks.
__host__ __device__ constexpr Position a_vector_position(unsigned index, int rows) {
  return {static_cast<int>(index / 2 % rows),
          static_cast<int>(index % 2 + index / 2 / rows * 2) * vec_width};
}

/// Returns where vector `index` is in a tile with `cols` columns of `T`, counting along its rows.
template <typename T>
__host__ __device__ constexpr Position vector_position(unsigned index, int cols) {
  const unsigned vectors_per_row = cols / vector_size<T>;
  return {static_cast<int>(index / vectors_per_row),
          static_cast<int>(index % vectors_per_row) * vector_size<T>};
}

/// Returns a lane's row and column in its warp's grid of lanes, which is `lanes_n` wide. Each four
/// lanes form a 2×2 square, so they ask for only two vectors of A and two of B, which shared memory
/// serves in half as many wavefronts.
__host__ __device__ constexpr Position lane_position(int lane, int lanes_n) {
  const int pair = lane / 2;
  return {pair / lanes_n * 2 + lane % 2, pair % lanes_n};
}

}  // namespace ladder
