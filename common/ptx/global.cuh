/// @file
/// Accesses to global memory that C++ cannot spell.
#pragma once

#include <cuda_runtime.h>

namespace ladder::ptx {

/// Brings the line at this address as far as L2. Every write passes through L2, so this cannot
/// make a later load see stale data.
__device__ inline void prefetch_global_l2(const void* global) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(global));
}

/// A 16-byte store that stays one instruction. nvcc cuts a plain assignment into four when it
/// stands near the element-wise stores of an edge.
__device__ inline void st_global_v4(void* global, uint4 bits) {
  asm volatile("st.global.v4.b32 [%0], {%1, %2, %3, %4};"
               :
               : "l"(global), "r"(bits.x), "r"(bits.y), "r"(bits.z), "r"(bits.w)
               : "memory");
}

}  // namespace ladder::ptx
