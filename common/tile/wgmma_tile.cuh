/// @file
/// One warpgroup's product of two swizzled tiles (chapter 11).
#pragma once

#include "common/ptx/address.cuh"
#include "common/ptx/wgmma.cuh"
#include "common/tile/descriptor.hpp"

namespace ladder {

/// Starts acc = a · bᵀ + (accumulate ? acc : 0) as one group of wgmmas, and does not wait. `a`
/// points to 64 rows of a SwizzledTile and `b` to `block_n` rows of another.
template <int block_n, typename T>
__device__ void multiply_tile(ptx::WgmmaAccumulator<block_n>& acc, const T* a, const T* b,
                              bool accumulate = true) {
  const std::uint64_t a_descriptor = matrix_descriptor(ptx::cvta_to_shared(a));
  const std::uint64_t b_descriptor = matrix_descriptor(ptx::cvta_to_shared(b));
  ptx::wgmma_fence();
#pragma unroll
  for (int bytes = 0; bytes < swizzle_row_bytes; bytes += ptx::wgmma_k_bytes) {
    ptx::wgmma_mma_async<T, block_n>(acc, advance_descriptor(a_descriptor, bytes),
                                     advance_descriptor(b_descriptor, bytes),
                                     accumulate || bytes > 0);
  }
  ptx::wgmma_commit_group();
}

}  // namespace ladder
