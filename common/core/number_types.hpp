/// @file
/// The floating-point types that are narrower than `float`.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>

namespace ladder {

using fp16 = __half;
using bf16 = __nv_bfloat16;

/// e4m3 is NVIDIA's FP8 format, also called e4m3fn: a sign, 4 bits of exponent with bias 7, and 3
/// of fraction. It has no infinity, and 0x7f and 0xff are NaN.
struct e4m3 {
  std::uint8_t bits;
};
constexpr float e4m3_max = 448;

/// e4m3fnuz is AMD's FP8 format. It has the same fields as e4m3fn, with bias 8. Its one NaN is
/// 0x80, it has no -0, and its largest value is 240.
struct e4m3fnuz {
  std::uint8_t bits;
};

}  // namespace ladder
