/// @file
/// `cp.async.bulk.prefetch.tensor` (sm_90): a TMA load that stops in L2.
#pragma once

#include <cuda.h>

#include "common/core/integer.hpp"

namespace ladder::ptx {

/// `cp.async.bulk.prefetch.tensor` brings the box whose top left corner is `at` into L2. Nothing
/// can wait for it.
__device__ inline void cp_async_bulk_prefetch_tensor(const CUtensorMap& map, Position at) {
  asm volatile("cp.async.bulk.prefetch.tensor.2d.L2.global [%0, {%1, %2}];"
               :
               : "l"(&map), "r"(at.col), "r"(at.row)
               : "memory");
}

}  // namespace ladder::ptx
