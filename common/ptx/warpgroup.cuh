/// @file
/// A warpgroup is four neighbouring warps, the first with a number that divides by four.
#pragma once

#include <cuda_runtime.h>

#include "common/core/integer.hpp"

namespace ladder::ptx {

constexpr int warpgroup_warps = 4;
constexpr int warpgroup_size = warpgroup_warps * warp_size;

/// This thread's warp. The shuffle changes no value: it shows the compiler that all lanes agree,
/// so that what depends on the result can live in the warp's uniform registers.
__device__ inline int warp_index() {
  constexpr unsigned all_lanes = ~0U;
  return __shfl_sync(all_lanes, static_cast<int>(threadIdx.x / warp_size), 0);
}

__device__ inline int warpgroup_index() { return warp_index() / warpgroup_warps; }

/// True in one lane of the warp, all of whose lanes must call it. Unlike `lane == 0`, it tells the
/// compiler that one thread runs what follows, which shortens the code around each TMA copy.
__device__ inline bool elect_sync() {
  int elected = 0;
  asm volatile("{\n.reg .pred p;\nelect.sync _|p, 0xffffffff;\nselp.b32 %0, 1, 0, p;\n}"
               : "=r"(elected));
  return elected != 0;
}

/// `__syncthreads` for the calling warpgroup alone. Barrier 0 is `__syncthreads` itself.
__device__ inline void bar_sync_warpgroup(int warpgroup) {
  asm volatile("bar.sync %0, %1;" ::"r"(warpgroup + 1), "n"(warpgroup_size) : "memory");
}

/// `setmaxnreg` (sm_90a): each thread of the warpgroup gives up all but `count` registers.
template <int count>
__device__ void setmaxnreg_dec() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(count));
}

/// Waits until others have given up enough registers for each thread here to have `count`.
template <int count>
__device__ void setmaxnreg_inc() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(count));
}

}  // namespace ladder::ptx
