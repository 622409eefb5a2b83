/// @file
/// Who loads what and who computes what in the warp-tiled fp32 kernels (chapter 05).
#pragma once

#include "common/core/integer.hpp"

namespace ladder {

/// The floats in one 16-byte access.
constexpr int vec_width = vector_size<float>;

/// Extra columns in A's transposed tile. They shift each of its rows four banks along.
constexpr int transposed_padding = vec_width;

/// The place of vector `index` of A's `rows`-high tile. Two lanes share a row, so that they read
/// a whole 32-byte sector; a warp covers 16 rows, so that its transposed stores hit 32 banks.
__host__ __device__ constexpr Position a_vector_position(unsigned index, int rows) {
  return {static_cast<int>(index / 2 % rows),
          static_cast<int>(index % 2 + index / 2 / rows * 2) * vec_width};
}

/// The place of vector `index` of a tile with `cols` columns of `T`, counting along its rows.
template <typename T>
__host__ __device__ constexpr Position vector_position(unsigned index, int cols) {
  const unsigned vectors_per_row = cols / vector_size<T>;
  return {static_cast<int>(index / vectors_per_row),
          static_cast<int>(index % vectors_per_row) * vector_size<T>};
}

/// A lane's place in its warp's grid, which is `lanes_n` wide. Each four lanes form a 2×2 square,
/// so they ask for two vectors of A and two of B, which shared memory serves in half the passes.
__host__ __device__ constexpr Position lane_position(int lane, int lanes_n) {
  const int pair = lane / 2;
  return {pair / lanes_n * 2 + lane % 2, pair % lanes_n};
}

}  // namespace ladder
