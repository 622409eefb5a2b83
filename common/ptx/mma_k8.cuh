/// @file
/// The `mma.sync` of sm_75, which takes half as much of K as the one in mma.cuh, and only fp16.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

namespace ladder::ptx {

/// `mma.sync.aligned.m16n8k8` makes a warp compute acc[16×8] += a[16×8] · b[8×8]ᵀ, from fp16 with
/// fp32 accumulation. Each operand register holds this lane's part of one 8×8 matrix, in the layout
/// of `ldmatrix`.
__device__ inline void mma_m16n8k8(float (&acc)[4], std::uint32_t a_top, std::uint32_t a_bottom,
                                   std::uint32_t b) {
  asm volatile(
      "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 "
      "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
      : "+f"(acc[0]), "+f"(acc[1]), "+f"(acc[2]), "+f"(acc[3])
      : "r"(a_top), "r"(a_bottom), "r"(b));
}

}  // namespace ladder::ptx
