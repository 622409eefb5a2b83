/// @file
/// A load with a predicate: the `@p` before an instruction, which skips it without a branch.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

namespace ladder::ptx {

/// `@p ld.global.b16` returns the 16 bits at this address if `wanted`, and otherwise 0. Written
/// with `if`, each load of an unrolled loop gets a branch, and waits for the load before it.
__device__ inline std::uint16_t ld_global_b16_if(bool wanted, const void* global) {
  std::uint16_t bits = 0;
  asm volatile("{\n.reg .pred p;\nsetp.ne.b32 p, %2, 0;\n@p ld.global.b16 %0, [%1];\n}"
               : "+h"(bits)
               : "l"(global), "r"(int{wanted})
               : "memory");
  return bits;
}

}  // namespace ladder::ptx
