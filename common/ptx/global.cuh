/// @file
/// Accesses to global memory that plain C++ cannot express.
#pragma once

#include <cuda_runtime.h>

namespace ladder::ptx {

/// `prefetch.global.L2` brings the cache line at this address into L2. Every write passes through
/// L2, so this cannot make a later load see stale data.
__device__ inline void prefetch_global_l2(const void* global) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(global));
}

/// `st.global.v4.b32` stores 16 bytes to global memory in one instruction. A plain assignment would
/// not do: nvcc splits it into four stores when it stands near the element-wise stores for a
/// matrix's edge.
__device__ inline void st_global_v4(void* global, uint4 bits) {
  asm volatile("st.global.v4.b32 [%0], {%1, %2, %3, %4};"
               :
               : "l"(global), "r"(bits.x), "r"(bits.y), "r"(bits.z), "r"(bits.w)
               : "memory");
}

}  // namespace ladder::ptx
