/// @file
/// `wgmma` (sm_90a): a warpgroup multiplies operands that stay in shared memory, in the background,
/// and keeps the accumulator in its registers.
#pragma once

#include <cstdint>

#include "common/ptx/warpgroup.cuh"
#include "common/ptx/wgmma_widths.cuh"

namespace ladder::ptx {

constexpr int wgmma_m = 64;
/// One wgmma reads this many bytes along K from each row: 16 values of fp16 or bf16, or 32 of e4m3.
constexpr int wgmma_k_bytes = 32;

/// A WgmmaAccumulator is one thread's part of a 64 × `block_n` accumulator. `acc[j]` is its part of
/// columns 8j to 8j + 7, laid out as for `mma.sync`. Warp `w` of the warpgroup has rows 16w to
/// 16w + 15.
template <int block_n>
using WgmmaAccumulator = float[block_n / 8][4];

/// `wgmma.mma_async` starts acc[64×block_n] = a[64×k] · b[block_n×k]ᵀ + (accumulate ? acc : 0), and
/// does not wait. `a` and `b` are matrix descriptors (tile/descriptor.hpp). `block_n` is a multiple
/// of 8, up to 256. With `a_m_major`, shared memory holds `a` transposed, a row for each k.
template <typename T, int block_n, bool a_m_major = false>
__device__ void wgmma_mma_async(WgmmaAccumulator<block_n>& acc, std::uint64_t a, std::uint64_t b,
                                bool accumulate) {
  detail::wgmma<T, a_m_major>(acc, a, b, accumulate ? 1 : 0);
}

/// `wgmma.fence` orders this thread's earlier uses of the accumulator's registers before the wgmmas
/// that follow.
__device__ inline void wgmma_fence() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }

/// `wgmma.commit_group` makes one group of the wgmmas that were started since the last commit.
__device__ inline void wgmma_commit_group() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

/// `wgmma.wait_group` waits until all groups of wgmmas have finished, except perhaps the `pending`
/// newest.
template <int pending>
__device__ void wgmma_wait_group() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(pending) : "memory");
}

/// `wgmma.wait_group` waits for all but the `pending` newest groups; use this form before reading
/// `acc`. The compiler believes that a wgmma writes its accumulator when it starts. The empty `asm`
/// statements claim to change `acc`, and so keep the compiler from moving reads above the wait.
template <int pending, int count>
__device__ void wgmma_wait_group(float (&acc)[count][4]) {
  wgmma_wait_group<pending>();
#pragma unroll
  for (auto& regs : acc) {
    asm volatile("" : "+f"(regs[0]), "+f"(regs[1]), "+f"(regs[2]), "+f"(regs[3])::"memory");
  }
}

}  // namespace ladder::ptx
