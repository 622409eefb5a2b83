/// @file
/// `mma.sync` (sm_80 for this shape): a warp multiplies operands that it holds in registers.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>
#include <type_traits>

namespace ladder::ptx {

constexpr int mma_m = 16;
constexpr int mma_n = 8;
constexpr int mma_k = 16;

/// `mma.sync.aligned.m16n8k16` makes a warp compute acc[16×8] += a[16×16] · b[8×16]ᵀ, from fp16 or
/// bf16 with fp32 accumulation. Each operand register holds this lane's part of one 8×8 matrix, in
/// the layout of `ldmatrix`. Those of `a` are top left, bottom left, top right and bottom
/// right; `b0` has the first 8 values of k, and `b1` the last 8.
template <typename T>
__device__ void mma_m16n8k16(float (&acc)[4], const std::uint32_t (&a)[4], std::uint32_t b0,
                             std::uint32_t b1) {
  if constexpr (std::is_same_v<T, __half>) {
    asm volatile(
        "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(acc[0]), "+f"(acc[1]), "+f"(acc[2]), "+f"(acc[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
  } else {
    static_assert(std::is_same_v<T, __nv_bfloat16>);
    asm volatile(
        "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(acc[0]), "+f"(acc[1]), "+f"(acc[2]), "+f"(acc[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
  }
}

/// `mma.sync.aligned.m16n8k32` (sm_89) makes a warp compute acc[16×8] += a[16×32] · b[8×32]ᵀ from
/// e4m3. The registers hold the same bytes of each row as for `mma_m16n8k16`, but those bytes are
/// 32 values of k.
__device__ inline void mma_m16n8k32_e4m3(float (&acc)[4], const std::uint32_t (&a)[4],
                                         std::uint32_t b0, std::uint32_t b1) {
  asm volatile(
      "mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e4m3.f32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(acc[0]), "+f"(acc[1]), "+f"(acc[2]), "+f"(acc[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

}  // namespace ladder::ptx
