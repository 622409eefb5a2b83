/// @file
/// `cvt` to e4m3 (sm_89). It rounds to nearest, turns what is too large into ±448, and keeps NaN.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

namespace ladder::ptx {

/// `cvt.rn.satfinite.e4m3x2.f32` rounds two floats to e4m3, and packs them with `first` in the
/// lower byte.
__device__ inline std::uint16_t cvt_e4m3x2(float first, float second) {
  std::uint16_t pair = 0;
  asm("cvt.rn.satfinite.e4m3x2.f32 %0, %1, %2;" : "=h"(pair) : "f"(second), "f"(first));
  return pair;
}

/// `cvt.rn.satfinite.e4m3x2.f16x2` rounds the two fp16 values in one register to e4m3, and packs
/// them in the same order.
__device__ inline std::uint16_t cvt_e4m3x2(std::uint32_t f16x2) {
  std::uint16_t pair = 0;
  asm("cvt.rn.satfinite.e4m3x2.f16x2 %0, %1;" : "=h"(pair) : "r"(f16x2));
  return pair;
}

}  // namespace ladder::ptx
