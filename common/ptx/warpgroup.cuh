/// @file
/// Warps and warpgroups. A warpgroup is four consecutive warps, of which the first has an index
/// that is a multiple of four.
#pragma once

#include <cuda_runtime.h>

#include "common/core/integer.hpp"

namespace ladder::ptx {

constexpr int warpgroup_warps = 4;
constexpr int warpgroup_size = warpgroup_warps * warp_size;

/// `warp_index` is a compiler hint, not a PTX instruction. It returns `threadIdx.x / warp_size`,
/// the index of this thread's warp, through a shuffle from lane 0. The shuffle changes no value. It
/// shows the compiler that all lanes agree, so that what depends on the result can live in uniform
/// registers, of which a warp has one copy for all its lanes. The whole warp must call this.
__device__ inline int warp_index() {
  constexpr unsigned all_lanes = ~0U;
  return __shfl_sync(all_lanes, static_cast<int>(threadIdx.x / warp_size), 0);
}

/// Returns the index of this thread's warpgroup in its block. The whole warp must call this.
__device__ inline int warpgroup_index() { return warp_index() / warpgroup_warps; }

/// `elect.sync` picks one lane of the warp, and this returns true in that lane alone. The whole
/// warp must call it. Unlike `lane == 0`, it tells the compiler that one thread runs what follows,
/// which shortens the code around each TMA copy.
__device__ inline bool elect_sync() {
  int elected = 0;
  asm volatile("{\n.reg .pred p;\nelect.sync _|p, 0xffffffff;\nselp.b32 %0, 1, 0, p;\n}"
               : "=r"(elected));
  return elected != 0;
}

/// `bar.sync` waits until the 128 threads of the calling warpgroup have all arrived, as
/// `__syncthreads` does for a block. It uses named barrier `warpgroup + 1`, because barrier 0
/// belongs to `__syncthreads`.
__device__ inline void bar_sync_warpgroup(int warpgroup) {
  asm volatile("bar.sync %0, %1;" ::"r"(warpgroup + 1), "n"(warpgroup_size) : "memory");
}

/// `bar.sync` waits until two warpgroups have both arrived with the same `pair`, a number below 8.
/// It uses the upper half of the 16 named barriers.
__device__ inline void bar_sync_pair(int pair) {
  asm volatile("bar.sync %0, %1;" ::"r"(pair + 8), "n"(2 * warpgroup_size) : "memory");
}

/// Returns whether one producer warpgroup and `consumers` others can have this many registers for
/// each thread. `setmaxnreg` only moves registers within a block, and a block starts with an equal
/// number for every thread, rounded down to a multiple of 8. So 384 threads have 168 each, or 64512
/// of the SM's 65536. A block that asks for more compiles, and then waits for ever.
__host__ __device__ constexpr bool registers_suffice(int producer_registers, int consumers,
                                                     int consumer_registers) {
  constexpr int sm_registers = 65536;
  constexpr int step = 8;
  const int warpgroups = consumers + 1;
  const int at_start = sm_registers / (warpgroups * warpgroup_size) / step * step;
  return producer_registers + consumers * consumer_registers <= warpgroups * at_start;
}

/// `setmaxnreg.dec` (sm_90a) lowers each thread of the warpgroup to `count` registers, and frees
/// the rest for the block's other warpgroups.
template <int count>
__device__ void setmaxnreg_dec() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(count));
}

/// `setmaxnreg.inc` (sm_90a) raises each thread of the warpgroup to `count` registers. It waits
/// until other warpgroups have freed enough.
template <int count>
__device__ void setmaxnreg_inc() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(count));
}

}  // namespace ladder::ptx
