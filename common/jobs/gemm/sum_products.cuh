/// @file
/// The fp64 product behind every GEMM reference.
#pragma once

#include "common/core/matrix.hpp"
#include "common/harness/data/parallel.cuh"

namespace ladder {

/// Each worker sums a small square of C, which makes fp64 quick enough to check every element of
/// every shape. The 32 workers of a warp take neighbouring squares, 4 down by 8 across.
template <typename Terms>
struct SumSquare {
  static constexpr int square = 6;
  static constexpr int warp_rows = 4;
  static constexpr int warp_cols = warp_size / warp_rows;

  Terms terms;
  int k_count;
  Matrix<float> c;

  [[nodiscard]] __host__ __device__ std::int64_t warps_across() const {
    return ceil_div(c.cols, square * warp_cols);
  }

  [[nodiscard]] std::int64_t workers() const {
    return ceil_div(c.rows, square * warp_rows) * warps_across() * warp_size;
  }

  __host__ __device__ void operator()(std::int64_t worker) const {
    const std::int64_t warp = worker / warp_size;
    const std::int64_t lane = worker % warp_size;
    const std::int64_t top = (warp / warps_across() * warp_rows + lane / warp_cols) * square;
    const std::int64_t left = (warp % warps_across() * warp_cols + lane % warp_cols) * square;
    if (top >= c.rows || left >= c.cols) return;

    // Past an edge a worker repeats the last row or column.
    const auto row = [&](int i) {
      return static_cast<int>(min<std::int64_t>(top + i, c.rows - 1));
    };
    const auto col = [&](int j) {
      return static_cast<int>(min<std::int64_t>(left + j, c.cols - 1));
    };
    double sums[square][square] = {};
    for (int k = 0; k < k_count; ++k) {
      double a_values[square];
      double b_values[square];
      for (int i = 0; i < square; ++i) {
        a_values[i] = terms.left(row(i), k);
        b_values[i] = terms.right(col(i), k);
      }
      for (int i = 0; i < square; ++i) {
        for (int j = 0; j < square; ++j) sums[i][j] += a_values[i] * b_values[j];
      }
    }
    for (int i = 0; i < square; ++i) {
      for (int j = 0; j < square; ++j) c(row(i), col(j)) = static_cast<float>(sums[i][j]);
    }
  }
};

/// c(row, col) = the sum over k of `terms.left(row, k) * terms.right(col, k)`.
template <typename Terms>
void sum_products(Place place, const Terms& terms, int k_count, const Matrix<float>& c) {
  const SumSquare<Terms> sum{terms, k_count, c};
  for_each(place, sum.workers(), sum);
}

}  // namespace ladder
