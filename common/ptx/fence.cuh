/// @file
/// `fence.release.sync_restrict` (sm_90): a fence for shared memory alone.
#pragma once

#include <cuda_runtime.h>

namespace ladder::ptx {

/// `fence.release.sync_restrict::shared::cta` makes a later relaxed arrival, at any block of the
/// cluster, release the accesses to this block's shared memory that came before it. A full fence
/// would also wait for every access to global memory.
__device__ inline void fence_release_shared() {
  asm volatile("fence.release.sync_restrict::shared::cta.cluster;" ::: "memory");
}

}  // namespace ladder::ptx
