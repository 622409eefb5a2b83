/// @file
/// Tensor maps: the host's description of a matrix for TMA (chapter 11).
#pragma once

#include <cuda.h>

#include "common/core/checks.hpp"
#include "common/core/gemm.hpp"
#include "common/core/workspace.hpp"
#include "common/tile/swizzle.hpp"

namespace ladder {

/// Returns whether TMA can address this matrix. Its rows must start on 16-byte boundaries, must not
/// overlap, and must have a stride that a tensor map can hold.
template <typename T>
bool tma_can_address(const Matrix<T>& matrix) {
  constexpr std::int64_t pitch_limit = std::int64_t{1} << 40;
  return matrix.rows_aligned() && matrix.stride >= matrix.cols &&
         matrix.stride < pitch_limit / static_cast<std::int64_t>(sizeof(T));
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
    status_ = Status::refused(
        "TMA needs separate rows that start on 16-byte boundaries: an aligned pointer, and a row "
        "stride that is a multiple of 16 bytes (chapters 15 and 16 take any)");
    return {};
  }

  [[nodiscard]] Status status() const { return status_; }

 private:
  /// A Description is everything that a tensor map depends on.
  struct Description {
    Footprint matrix;
    int box_rows;
    int row_bytes;
    L2Promotion promotion;

    bool operator==(const Description&) const = default;
  };

  CUtensorMap recall(const Description& description, const void* data);
  CUtensorMap encode(const Description& description, const void* data);

  Status status_;
};

}  // namespace ladder
