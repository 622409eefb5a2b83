/// @file
/// Both e4m3 formats from their definitions, so that the reference shares no code with a kernel.
#pragma once

#include <cuda_runtime_api.h>

#include <cmath>
#include <cstdint>

namespace ladder {

struct Fp8Format {
  bool fnuz;

  static constexpr int sign = 0x80;
  static constexpr int fractions = 8;  ///< Values for each exponent.

  /// The spacing of the subnormal numbers.
  [[nodiscard]] __host__ __device__ float step() const { return fnuz ? 0x1p-10F : 0x1p-9F; }

  [[nodiscard]] __host__ __device__ float decode(std::uint8_t code) const {
    if (fnuz ? code == sign : (code | sign) == 0xff) return NAN;
    const int exponent = code % sign / fractions;
    const int fraction = code % fractions;
    const int steps = exponent == 0 ? fraction : (fractions + fraction) << (exponent - 1);
    return static_cast<float>(code >= sign ? -steps : steps) * step();
  }

  /// Rounds to nearest, ties to even, and saturates. Zero is always +0.
  [[nodiscard]] __host__ __device__ std::uint8_t encode(float value) const {
    if (std::isnan(value)) return fnuz ? sign : 0x7f;
    float steps = fminf(fabsf(value), fnuz ? 240.0F : 448.0F) / step();
    int code = 0;
    while (steps >= 2 * fractions) {
      steps /= 2;
      code += fractions;
    }
    code += static_cast<int>(rintf(steps));
    return static_cast<std::uint8_t>(value < 0 && code > 0 ? code + sign : code);
  }
};

}  // namespace ladder
