/// @file
/// An epilogue that rounds an fp32 accumulator to 16 bits, and writes it straight from registers to
/// C (chapter 09).
#pragma once

#include <cstring>
#include <type_traits>

#include "common/core/gemm.hpp"
#include "common/tile/fragment.hpp"

namespace ladder {

/// Rounds two floats to `T` and packs them in one register, with `first` at the lower address.
template <typename T>
__device__ std::uint32_t pack(float first, float second) {
  std::uint32_t bits = 0;
  if constexpr (std::is_same_v<T, fp16>) {
    const __half2_raw pair = __floats2half2_rn(first, second);
    std::memcpy(&bits, &pair, sizeof bits);
  } else {
    static_assert(std::is_same_v<T, bf16>);
    const __nv_bfloat162_raw pair = __floats2bfloat162_rn(first, second);
    std::memcpy(&bits, &pair, sizeof bits);
  }
  return bits;
}

/// Rounds fragments `j` and `j + 1` to `T`, and packs them as the 16×16 square that one `stmatrix`
/// stores. If `j` is the last fragment, it fills both sides of the square.
template <typename T, int count>
__device__ void pack_square(std::uint32_t (&square)[4], const float (&acc)[count][4], int j) {
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const auto& fragment = acc[min(j + i / 2, count - 1)];
    square[i] = pack<T>(fragment[i % 2 * 2], fragment[i % 2 * 2 + 1]);
  }
}

/// Rounds a warp's row of `count` accumulator fragments to `T`, and writes them to the top left
/// corner of `c`. What lies outside `c` is skipped.
template <typename T, int count>
__device__ void store_fragments(const Matrix<T>& c, const float (&acc)[count][4]) {
  const int lane = static_cast<int>(threadIdx.x) % warp_size;
  const bool whole = c.rows_aligned() && c.contains(fragment_rows - 1, count * fragment_cols - 1);
#pragma unroll
  for (int j = 0; j < count; ++j) {
#pragma unroll
    for (int i = 0; i < 4; i += 2) {
      const Position at = fragment_position(lane, i);
      const int col = j * fragment_cols + at.col;
      if (whole) {
        *reinterpret_cast<std::uint32_t*>(&c(at.row, col)) = pack<T>(acc[j][i], acc[j][i + 1]);
      } else {
        if (c.contains(at.row, col)) c(at.row, col) = T(acc[j][i]);
        if (c.contains(at.row, col + 1)) c(at.row, col + 1) = T(acc[j][i + 1]);
      }
    }
  }
}

}  // namespace ladder
