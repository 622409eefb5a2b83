/// @file
/// The two kinds of tile in which the portable kernel keeps an operand in shared memory. Both offer
/// `start_copy`, which fills them with `cp.async`, and `load_square`, which reads a fragment. What
/// lies outside the matrix arrives as zeros. In a `transposed` tile the rows are values of k.
#pragma once

#include <cstdint>

#include "common/core/matrix.hpp"
#include "common/ptx/cp_async.cuh"
#include "common/ptx/matrix_move.cuh"
#include "common/tile/fragment.hpp"
#include "common/tile/swizzle.hpp"
#include "common/tile/warp_layout.hpp"

namespace ladder::portable {

/// A Source is the part of an operand that a block has still to load.
template <typename T>
class Source {
 public:
  /// Starts at (row, col) of `whole`. Both are multiples of 8.
  __device__ Source(const Matrix<const T>& whole, int row, int col)
      : rest(whole.from(row, col)),
        aligned(whole.rows_aligned()),
        first_(reinterpret_cast<std::uintptr_t>(whole.data) / sizeof(T)),
        // Without gaps, what lies before a row is an earlier row.
        floor_(whole.stride <= whole.cols ? reinterpret_cast<std::uintptr_t>(whole.data)
                                          : UINTPTR_MAX) {
    if (col > 0) floor_ = 0;
  }

  __device__ void move_down(int rows) { rest = rest.from(rows, 0); }
  __device__ void move_right(int cols) {
    rest = rest.from(0, cols);
    floor_ = 0;
  }

  /// Returns how many elements past a 16-byte boundary a row starts. That repeats every eight rows,
  /// and does not change from one K tile to the next.
  [[nodiscard]] __device__ int shift(int row) const {
    return (first_ + row * static_cast<unsigned>(rest.stride)) % vector_size<T>;
  }

  /// Returns whether the aligned vector in which a row starts begins outside the operand.
  [[nodiscard]] __device__ bool starts_outside(int row) const {
    return shift(row) > 0 && reinterpret_cast<std::uintptr_t>(&rest(row, -shift(row))) < floor_;
  }

  Matrix<const T> rest;
  bool aligned;  ///< Whether every row starts on 16 bytes.

 private:
  unsigned first_;
  std::uintptr_t floor_;  // The lowest address to the left of a row that belongs to the operand.
};

/// An AlignedTile takes rows that start on 8 or 16 bytes. It is swizzled as in chapter 09.
template <typename T, int rows, int cols, bool transposed>
struct alignas(vector_bytes) AlignedTile {
  T elements[rows][cols];

  /// Starts this thread's copies from the top left of what `source` has left.
  template <int threads>
  __device__ void start_copy(const Source<T>& source) {
    const Matrix<const T>& matrix = source.rest;
    if (!source.aligned || matrix.cols < cols) return copy_halves<threads>(matrix);
    constexpr int rows_at_once = threads * vector_size<T> / cols;
    static_assert(rows % rows_at_once == 0);
    const auto [first, col] = vector_position<T>(threadIdx.x, cols);
    const T* from = &matrix(first, col);
    const int rows_left = matrix.rows - first;
#pragma unroll
    for (int i = 0; i < rows; i += rows_at_once, from += rows_at_once * matrix.stride) {
      ptx::cp_async_or_zeros(&elements[first + i][swizzled(first + i % swizzle_chunks, col)], from,
                             i < rows_left);
    }
  }

  /// Loads the 16×16 square at the operand's row `first` and at `k`. Its quarters come in the order
  /// of the MMA's A operand, or if `is_b` in that of two B operands.
  template <bool is_b>
  __device__ void load_square(std::uint32_t (&square)[4], int first, int k,
                              const Source<T>& /*source*/) {
    const int lane = threadIdx.x % warp_size;
    const auto [row, col] = is_b == transposed ? square_row(lane) : square_row_transposed(lane);
    if constexpr (transposed) {
      ptx::ldmatrix_trans(square, &elements[k + row][swizzled(lane, first + col)]);
    } else {
      ptx::ldmatrix(square, &elements[first + row][swizzled(lane, k + col)]);
    }
  }

 private:
  __device__ static int swizzled(unsigned row, int col) {
    // Chapter 24 has tiles so narrow that two rows share the 32 banks.
    constexpr int rows_per_line = cols < swizzle_cols ? swizzle_cols / cols : 1;
    return col ^ row % swizzle_chunks / rows_per_line * vector_size<T>;
  }

  /// Copies half a vector at a time, for rows that start on only 8 bytes, or that end in this tile.
  template <int threads>
  __device__ void copy_halves(const Matrix<const T>& matrix) {
    constexpr int width = vector_size<T> / 2;
    const int col = threadIdx.x % (cols / width) * width;
    const int valid_bytes = max(min(matrix.cols - col, width), 0) * sizeof(T);
#pragma unroll 2
    for (int row = threadIdx.x / (cols / width); row < rows; row += threads * width / cols) {
      ptx::cp_async_8_bytes(&elements[row][swizzled(row, col)], &matrix(row, col),
                            row < matrix.rows ? valid_bytes : 0);
    }
  }
};

/// A ShiftedTile takes rows that start anywhere. `cp.async` copies only aligned vectors, so a row
/// is copied from the 16-byte boundary before its start, and lands shifted by up to seven elements.
/// Each row has one vector more to make room for that, which also prevents bank conflicts.
template <typename T, int rows, int cols, bool transposed>
struct alignas(vector_bytes) ShiftedTile {
  T elements[rows][cols + vector_size<T>];

  /// Starts this thread's copies from the top left of what `source` has left.
  template <int threads>
  __device__ void start_copy(const Source<T>& source) {
    const Matrix<const T>& matrix = source.rest;
    const auto copy = [&](int row, int col, int shift) {
      const int left = row < matrix.rows ? min(matrix.cols, cols) - col + shift : 0;
      const int valid = max(min(left, vector_size<T>), 0);
      ptx::cp_async(&elements[row][col], &matrix(row, col - shift), valid * sizeof(T));
    };
    constexpr int rows_at_once = threads * vector_size<T> / cols;
    static_assert(rows % rows_at_once == 0 && rows <= threads);
    const auto [first, col] = vector_position<T>(threadIdx.x, cols);
#pragma unroll
    for (int i = 0; i < rows; i += rows_at_once) {
      if (col > 0) copy(first + i, col, source.shift(first + i % 8));
    }

    // One thread for each row copies its first vector, and its extra one.
    const int row = threadIdx.x;
    if (row >= rows) return;
    const int shift = source.shift(row);
    copy(row, cols, shift);
    if (row >= matrix.rows || !source.starts_outside(row)) return copy(row, 0, shift);
#pragma unroll
    for (int i = 1; i < vector_size<T>; ++i) {
      if (i >= shift) elements[row][i] = i - shift < matrix.cols ? matrix(row, i - shift) : T(0);
    }
  }

  /// Loads a square as an AlignedTile does. `ldmatrix` needs aligned rows, so here each lane reads
  /// its own eight elements.
  template <bool is_b>
  __device__ void load_square(std::uint32_t (&square)[4], int first, int k,
                              const Source<T>& source) const {
    const Position own = fragment_position(threadIdx.x % warp_size, 0);
    const auto element = [&](int i, int half) -> std::uint32_t {
      const int row = first + own.row + (is_b ? i / 2 : i % 2) * 8;
      const int col = k + own.col + (is_b ? i % 2 : i / 2) * 8 + half;
      const T& value = transposed ? elements[col][row + source.shift(own.col + half)]
                                  : elements[row][col + source.shift(own.row)];
      return reinterpret_cast<const std::uint16_t&>(value);
    };
#pragma unroll
    for (int i = 0; i < 4; ++i) square[i] = element(i, 0) | element(i, 1) << 16;
  }
};

}  // namespace ladder::portable
