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

/// A piece as it was loaded, with two 16-bit values or one float to a register. Indexing converts a
/// value to fp32.
template <typename T>
struct PackedPiece {
  static constexpr int per_word = sizeof(std::uint32_t) / sizeof(T);
  std::uint32_t words[piece_size / per_word];

  __device__ float operator[](int i) const {
    const std::uint32_t word = words[i / per_word];
    if constexpr (std::is_same_v<T, float>) {
      return __uint_as_float(word);
    } else if constexpr (std::is_same_v<T, bf16>) {  // A bf16 is the upper half of a float.
      return __uint_as_float(i % 2 == 0 ? word << 16 : word & 0xffff0000);
    } else {
      static_assert(std::is_same_v<T, fp16>);
      return float(fp16(__half_raw{static_cast<std::uint16_t>(word >> 16 * (i % 2))}));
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
      piece.words[i / 2] |= std::uint32_t{bits} << 16 * (i % 2);
    }
    return piece;
  }
}

/// Loads a piece of floats, which is two vectors.
template <bool aligned>
__device__ PackedPiece<float> load_piece(const Matrix<const float>& matrix,
                                         const PiecePlace<aligned>& at) {
  PackedPiece<float> piece = {};
  if constexpr (aligned) {
    const auto* vectors = reinterpret_cast<const uint4*>(at.address(matrix));
    const uint4 low = at.in_bounds(0) ? vectors[0] : uint4{};
    const uint4 high = at.in_bounds(0) ? vectors[1] : uint4{};
    piece = {{low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w}};
  } else {
    for (int i = 0; i < piece_size; ++i) {
      if (at.in_bounds(i)) piece.words[i] = __float_as_uint(*at.address(matrix, i));
    }
  }
  return piece;
}

/// Rounds a piece to `T` and stores it. No value is rounded to 16 bits before this.
template <bool aligned, typename T>
__device__ void store_piece(const Matrix<T>& matrix, const PiecePlace<aligned>& at,
                            const Piece& x) {
  if constexpr (aligned && std::is_same_v<T, float>) {
    auto* vectors = reinterpret_cast<float4*>(at.address(matrix));
    if (at.in_bounds(0)) {
      vectors[0] = {x[0], x[1], x[2], x[3]};
      vectors[1] = {x[4], x[5], x[6], x[7]};
    }
  } else if constexpr (aligned) {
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
