/// @file
/// Loads and stores of one thread's eight values of a row.
#pragma once

#include "common/tile/store_fragments.cuh"
#include "plan.hpp"

namespace ladder::fused_rmsnorm {

using Piece = float[piece_size];

/// Where a piece is. What lies past the row's end reads as zero, and is not written.
template <bool aligned>
struct PiecePlace {
  unsigned row;
  unsigned col;
  int left;  // Columns from there to the end of the row.

  [[nodiscard]] __device__ bool has(int i) const { return i * piece_step<aligned> < left; }

  [[nodiscard]] __device__ PiecePlace in_first_row() const { return {0, col, left}; }

  template <typename T>
  [[nodiscard]] __device__ T* in(const Matrix<T>& matrix, int i = 0) const {
    return matrix.data + row * matrix.stride + col + i * piece_step<aligned>;
  }
};

/// A piece as it was loaded, two values to a register.
template <typename T>
struct Packed {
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

template <bool aligned, typename T>
__device__ Packed<T> load_piece(const Matrix<const T>& matrix, const PiecePlace<aligned>& at) {
  if constexpr (aligned) {
    const uint4 bits = at.has(0) ? *reinterpret_cast<const uint4*>(at.in(matrix)) : uint4{};
    return {{bits.x, bits.y, bits.z, bits.w}};
  } else {
    Packed<T> piece = {};
    for (int i = 0; i < piece_size; ++i) {
      std::uint16_t bits = 0;
      if (at.has(i)) bits = *reinterpret_cast<const std::uint16_t*>(at.in(matrix, i));
      piece.pairs[i / 2] |= std::uint32_t{bits} << 16 * (i % 2);
    }
    return piece;
  }
}

/// This is the one rounding.
template <bool aligned, typename T>
__device__ void store_piece(const Matrix<T>& matrix, const PiecePlace<aligned>& at,
                            const Piece& x) {
  if constexpr (aligned) {
    const uint4 bits{pack<T>(x[0], x[1]), pack<T>(x[2], x[3]), pack<T>(x[4], x[5]),
                     pack<T>(x[6], x[7])};
    if (at.has(0)) *reinterpret_cast<uint4*>(at.in(matrix)) = bits;
  } else {
    for (int i = 0; i < piece_size; ++i) {
      if (at.has(i)) *at.in(matrix, i) = T(x[i]);
    }
  }
}

}  // namespace ladder::fused_rmsnorm
