/// @file
/// Tensor maps: the host's description of a matrix for TMA (chapter 11).
#pragma once

#include <cuda.h>

#include "common/core/checks.hpp"
#include "common/core/gemm.hpp"
#include "common/core/stack.hpp"
#include "common/core/workspace.hpp"
#include "common/tile/swizzle.hpp"

namespace ladder {

/// A tensor map holds strides of fewer bytes than this.
constexpr std::int64_t tma_pitch_limit = std::int64_t{1} << 40;

/// Returns whether TMA can address this matrix. Its rows must start on 16-byte boundaries, must not
/// overlap, and must have a stride that a tensor map can hold.
template <typename T>
bool tma_can_address(const Matrix<T>& matrix) {
  return matrix.rows_aligned() && matrix.stride >= matrix.cols &&
         matrix.stride < tma_pitch_limit / static_cast<std::int64_t>(sizeof(T));
}

/// Returns whether TMA can address this stack, whose matrices must also follow each other.
template <typename T>
bool tma_can_address(const Stack<T>& stack) {
  const bool apart = stack.step >= stack.first.rows * stack.first.stride &&
                     stack.step < tma_pitch_limit / static_cast<std::int64_t>(sizeof(T));
  return tma_can_address(stack.first) && stack.rows_aligned() && (stack.count == 1 || apart);
}

/// Returns whether TMA can store all of this matrix. It writes whole vectors, so a row must also
/// end on a 16-byte boundary.
template <typename T>
bool tma_can_store(const Matrix<T>& matrix) {
  return tma_can_address(matrix) && matrix.cols % vector_size<T> == 0;
}

/// Returns how much workspace `repack` (tile/repack.cuh) takes to make this matrix one that TMA can
/// address: none if it already is.
template <typename T>
std::size_t repack_bytes(const Matrix<T>& matrix) {
  return tma_can_address(matrix) ? 0 : workspace_bytes_for<T>(matrix.rows, matrix.cols);
}

/// The L2 promotion is how many bytes L2 fetches from memory when a TMA load misses. A row of a box
/// is one 128-byte line, so 256 bytes also bring in the line that the next K tile needs.
enum class L2Promotion : std::uint8_t { bytes_128, bytes_256 };

/// TensorMaps builds a launch's tensor maps and remembers any failure, so that the launcher checks
/// `status()` only once.
class TensorMaps {
 public:
  /// Returns a tensor map that copies boxes of `box_rows` rows by 128 bytes between the matrix and
  /// a SwizzledTile. With `row_bytes` of 64, the boxes are half as wide and have the 64-byte
  /// swizzle.
  template <typename T>
  CUtensorMap describe(const Matrix<T>& matrix, int box_rows,
                       L2Promotion promotion = L2Promotion::bytes_256,
                       int row_bytes = swizzle_row_bytes) {
    static_assert(sizeof(T) <= 2, "a swizzled tile holds 8-bit or 16-bit elements");
    if (tma_can_address(matrix))
      return recall({Footprint(matrix), box_rows, row_bytes, promotion}, matrix.data);
    return refuse();
  }

  /// Returns a tensor map of three dimensions, whose boxes each lie in one matrix of the stack
  /// (chapter 25). Below that matrix's last row a box has zeros, and not the next matrix's rows.
  template <typename T>
  CUtensorMap describe(const Stack<T>& stack, int box_rows, L2Promotion promotion) {
    if (!tma_can_address(stack)) return refuse();
    const std::int64_t step = stack.count == 1 ? stack.first.rows * stack.first.stride : stack.step;
    const Description description{
        Footprint(stack.first), box_rows, swizzle_row_bytes, promotion, stack.count, step};
    return recall(description, stack.first.data);
  }

  [[nodiscard]] Status status() const { return status_; }

 private:
  /// A Description is everything that a tensor map depends on.
  struct Description {
    Footprint matrix;
    int box_rows;
    int row_bytes;
    L2Promotion promotion;
    int matrices = 0;  ///< A stack's count and step, or 0 for a map of two dimensions.
    std::int64_t step = 0;

    bool operator==(const Description&) const = default;
  };

  CUtensorMap refuse();
  CUtensorMap recall(const Description& description, const void* data);
  CUtensorMap encode(const Description& description, const void* data);

  Status status_;
};

}  // namespace ladder
