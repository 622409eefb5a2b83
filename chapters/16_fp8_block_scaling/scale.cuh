/// @file
/// The steps that quantise a block of values: find its amax (the largest absolute value), derive
/// the scale, and convert the values to e4m3 codes.
#pragma once

#include <cfloat>

#include "common/core/fp8.hpp"
#include "common/ptx/cvt.cuh"

namespace ladder::block_scaling {

/// Returns the maximum of `value` over each group of `lanes` neighbouring lanes, to all of them.
/// The whole warp must call this.
template <int lanes>
__device__ float warp_reduce_max(float value) {
  constexpr unsigned all_lanes = ~0U;
  for (int distance = lanes / 2; distance > 0; distance /= 2) {
    value = fmaxf(value, __shfl_xor_sync(all_lanes, value, distance));
  }
  return value;
}

/// A block's scale, and the factor that divides its values by it.
struct Scale {
  float value;
  float inverse;
};

/// Returns the scale that maps a block's amax to 448, the largest e4m3 value. The clamps keep the
/// scale and its reciprocal finite, even for a block of zeros or one that holds an infinity.
///
/// e4m3 has no infinity, and `cvt` would hide one as 448. So such a block gets a factor of 0, and
/// ∞ · 0 is NaN, which e4m3 does have and a product passes on.
__device__ inline Scale scale_for(float amax) {
  const float scale = fmaxf(fminf(amax, FLT_MAX) * (1 / e4m3_max), FLT_MIN);
  const float inverse = 1 / scale;
  return {scale, amax > FLT_MAX ? 0 : inverse};
}

/// Multiplies eight values by `inverse`, and returns their e4m3 codes, the first in the lowest
/// byte.
template <typename T>
__device__ std::uint64_t to_codes(const T (&x)[8], float inverse) {
  std::uint64_t bytes = 0;
  for (int i = 0; i < 8; i += 2) {
    bytes |= std::uint64_t{ptx::cvt_e4m3x2(float(x[i]) * inverse, float(x[i + 1]) * inverse)}
             << 8 * i;
  }
  return bytes;
}

}  // namespace ladder::block_scaling
