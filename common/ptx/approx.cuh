/// @file
/// `ex2.approx` and `rcp.approx`: one instruction each on the special function unit (SFU). Their
/// relative errors are about 2⁻²², far below a rounding to 16 bits.
#pragma once

#include <cuda_runtime.h>

namespace ladder::ptx {

/// `ex2.approx.ftz.f32` returns 2ˣ, or 0 if that is subnormal.
__device__ inline float ex2_approx(float x) {
  float power = 0;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(x));
  return power;
}

/// `rcp.approx.ftz.f32` returns 1/x, or 0 if that is subnormal.
__device__ inline float rcp_approx(float x) {
  float reciprocal = 0;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(reciprocal) : "f"(x));
  return reciprocal;
}

}  // namespace ladder::ptx
