/// @file
/// Tensor maps: the host's description of a matrix for the copy engine (chapter 11).
#pragma once

#include <cuda.h>

#include "common/core/checks.hpp"
#include "common/core/gemm.hpp"

namespace ladder {

/// Whether TMA can address this matrix: 16-byte rows, at a pitch that a tensor map can hold.
template <typename T>
bool tma_can_address(const Matrix<T>& matrix) {
  constexpr std::int64_t pitch_limit = std::int64_t{1} << 40;
  return matrix.rows_aligned() && matrix.stride >= matrix.cols &&
         matrix.stride < pitch_limit / static_cast<std::int64_t>(sizeof(T));
}

/// What L2 asks of memory when a box misses. The second line is the next K tile's.
enum class L2Promotion : std::uint8_t { bytes_128, bytes_256 };

/// Builds a launch's tensor maps and keeps the first failure, for the launcher to check once.
class TensorMaps {
 public:
  /// A map that copies boxes of `box_rows` rows to or from a SwizzledTile.
  template <typename T>
  CUtensorMap describe(const Matrix<T>& matrix, int box_rows,
                       L2Promotion promotion = L2Promotion::bytes_256) {
    static_assert(sizeof(T) <= 2, "a swizzled tile holds 8-bit or 16-bit elements");
    if (tma_can_address(matrix)) return encode(matrix.data, Footprint(matrix), box_rows, promotion);
    status_ = Status::refused(
        "TMA needs separate rows that start on 16-byte boundaries: an aligned pointer, and a row "
        "stride that is a multiple of 16 bytes (chapters 15 and 16 take any)");
    return {};
  }

  [[nodiscard]] Status status() const { return status_; }

 private:
  CUtensorMap encode(const void* data, const Footprint& matrix, int box_rows,
                     L2Promotion promotion);

  Status status_;
};

}  // namespace ladder
