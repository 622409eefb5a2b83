/// @file
/// Loads and stores of a piece: eight values of a row that belong to one thread.
#pragma once

#include "common/tile/store_fragments.cuh"
#include "plan.hpp"

namespace ladder::fused_rmsnorm {

/// A piece's values in fp32.
using Piece = float[piece_size];

/// The position of a piece in a matrix. Values past the row's end read as zero and are not written.
template <bool aligned>
struct PiecePlace {
  unsigned row;
  unsigned col;
  int cols_left;  // The columns from `col` to the end of the row.

  /// Whether the piece's value `i` lies inside the row.
  [[nodiscard]] __device__ bool in_bounds(int i) const {
    return i * piece_step<aligned> < cols_left;
  }

  /// Returns the same columns in row 0, which is where the weights are.
  [[nodiscard]] __device__ PiecePlace in_first_row() const { return {0, col, cols_left}; }

  /// Returns the address of the piece's value `i` in `matrix`.
  template <typename T>
  [[nodiscard]] __device__ T* address(const Matrix<T>& matrix, int i = 0) const {
    return matrix.data + row * matrix.stride + col + i * piece_step<aligned>;
  }
};

/// A piece as it was loaded, two 16-bit values to a register. Indexing converts a value to fp32.
template <typename T>
struct PackedPiece {
  std::uint32_t pairs[piece_size / 2];

  __device__ float operator[](int i) const {
    const std::uint32_t pair = pairs[i / 2];
    if constexpr (std::is_same_v<T, bf16>) {  // A bf16 is the upper half of a float.
      return __uint_as_float(i % 2 == 0 ? pair << 16 : pair & 0xffff0000);
    } else {
      static_assert(std::is_same_v<T, fp16>);
      return float(fp16(__half_raw{static_cast<std::uint16_t>(pair >> 16 * (i % 2))}));
    }
  }
};

/// Loads a piece: as one vector if the rows are aligned, and otherwise value by value.
template <bool aligned, typename T>
__device__ PackedPiece<T> load_piece(const Matrix<const T>& matrix, const PiecePlace<aligned>& at) {
  if constexpr (aligned) {
    const uint4 bits =
        at.in_bounds(0) ? *reinterpret_cast<const uint4*>(at.address(matrix)) : uint4{};
    return {{bits.x, bits.y, bits.z, bits.w}};
  } else {
    PackedPiece<T> piece = {};
    for (int i = 0; i < piece_size; ++i) {
      std::uint16_t bits = 0;
      if (at.in_bounds(i)) bits = *reinterpret_cast<const std::uint16_t*>(at.address(matrix, i));
      piece.pairs[i / 2] |= std::uint32_t{bits} << 16 * (i % 2);
    }
    return piece;
  }
}

/// Rounds a piece to `T` and stores it. No value is rounded to 16 bits before this.
template <bool aligned, typename T>
__device__ void store_piece(const Matrix<T>& matrix, const PiecePlace<aligned>& at,
                            const Piece& x) {
  if constexpr (aligned) {
    const uint4 bits{pack<T>(x[0], x[1]), pack<T>(x[2], x[3]), pack<T>(x[4], x[5]),
                     pack<T>(x[6], x[7])};
    if (at.in_bounds(0)) *reinterpret_cast<uint4*>(at.address(matrix)) = bits;
  } else {
    for (int i = 0; i < piece_size; ++i) {
      if (at.in_bounds(i)) *at.address(matrix, i) = T(x[i]);
    }
  }
}

}  // namespace ladder::fused_rmsnorm
