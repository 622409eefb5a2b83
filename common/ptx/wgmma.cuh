/// @file
/// `wgmma` (sm_90a): a warpgroup multiplies operands that stay in shared memory, in the
/// background, and keeps the sums in its registers.
#pragma once

#include <cstdint>

#include "common/ptx/warpgroup.cuh"
#include "common/ptx/wgmma_widths.cuh"

namespace ladder::ptx {

constexpr int wgmma_m = 64;
constexpr int wgmma_k_bytes = 32;  ///< Of each row: 16 values of fp16 or bf16, or 32 of e4m3.

/// One thread's share of a 64 × `block_n` tile of sums. `acc[j]` is its part of columns 8j to
/// 8j + 7, laid out as `mma`'s; warp `w` of the warpgroup has rows 16w to 16w + 15.
template <int block_n>
using WgmmaAccumulator = float[block_n / 8][4];

/// Starts sums[64×width] = a[64×k] · b[width×k]ᵀ + (accumulate ? sums : 0), where `a` and `b`
/// are matrix descriptors (tile/descriptor.hpp). The width is a multiple of 8, up to 256.
template <typename T, int block_n>
__device__ void wgmma_mma_async(WgmmaAccumulator<block_n>& acc, std::uint64_t a, std::uint64_t b,
                                bool accumulate) {
  detail::wgmma<T>(acc, a, b, accumulate ? 1 : 0);
}

/// Orders this thread's earlier uses of the sums' registers before the wgmmas that follow.
__device__ inline void wgmma_fence() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }

/// Closes a group: the wgmmas started since the last commit.
__device__ inline void wgmma_commit_group() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

/// Waits until at most `pending` of the newest groups are unfinished.
template <int pending>
__device__ void wgmma_wait_group() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(pending) : "memory");
}

/// Waits for all but the `pending` newest groups, after which `acc` may be read. The compiler
/// believes that a wgmma wrote them when it started; the empty statements keep it from reading them
/// before the wait.
template <int pending, int count>
__device__ void wgmma_wait_group(float (&acc)[count][4]) {
  wgmma_wait_group<pending>();
#pragma unroll
  for (auto& regs : acc) {
    asm volatile("" : "+f"(regs[0]), "+f"(regs[1]), "+f"(regs[2]), "+f"(regs[3])::"memory");
  }
}

}  // namespace ladder::ptx
