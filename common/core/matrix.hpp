/// @file
/// A view of a row-major matrix that someone else owns.
#pragma once

#include <cstdint>

#include "common/core/integer.hpp"

namespace ladder {

/// Element (row, col) is at `data[row * stride + col]`. The stride has 64 bits, so offsets do too.
template <typename T>
struct Matrix {
  T* data = nullptr;
  int rows = 0;
  int cols = 0;
  std::int64_t stride = 0;  ///< Elements from the start of one row to the start of the next.

  __host__ __device__ T& operator()(int row, int col) const { return data[row * stride + col]; }

  /// Returns whether (row, col) is inside the matrix. Neither may be negative.
  [[nodiscard]] __host__ __device__ bool contains(int row, int col) const {
    return row < rows && col < cols;
  }

  /// Returns the submatrix below and to the right of (row, col), which becomes its (0, 0). Past an
  /// edge the submatrix is empty: its `rows` or `cols` is zero or negative, and it contains
  /// nothing.
  [[nodiscard]] __host__ __device__ Matrix from(int row, int col) const {
    return {data + (row * stride + col), rows - row, cols - col, stride};
  }

  [[nodiscard]] __host__ __device__ Matrix<const T> read_only() const {
    return {data, rows, cols, stride};
  }

  [[nodiscard]] __host__ __device__ bool empty() const { return rows <= 0 || cols <= 0; }

  /// Returns whether every row starts on a 16-byte boundary, as vector accesses and TMA require.
  [[nodiscard]] __host__ __device__ bool rows_aligned() const {
    return reinterpret_cast<std::uintptr_t>(data) % vector_bytes == 0 &&
           stride % vector_size<T> == 0;
  }
};

}  // namespace ladder
