/// @file
/// Sums over a warp and over a block (chapter 19). Every thread gets the same total, and gets the
/// same bits at every run.
#pragma once

#include "common/core/integer.hpp"
#include "common/core/launch.cuh"

namespace ladder {

/// Returns the sum of `value` over each group of `lanes` neighbouring lanes. At each step a lane
/// adds the value of the lane whose number differs from its own in one bit: a butterfly reduction.
/// The whole warp must call this.
template <int lanes>
__device__ float warp_reduce_sum(float value) {
  constexpr unsigned all_lanes = ~0U;
#pragma unroll
  for (int bit = lanes / 2; bit > 0; bit /= 2) value += __shfl_xor_sync(all_lanes, value, bit);
  return value;
}

/// `block_reduce_sum` needs this shared memory: one float for each of a block's at most 32 warps.
using WarpSums = float[warp_size];

/// Returns the sum of `value` over a block of whole warps. All its threads must call this, and only
/// once.
__device__ inline float block_reduce_sum(float value) {
  auto& warp_sums = shared_memory<WarpSums>();
  const unsigned lane = threadIdx.x % warp_size;
  value = warp_reduce_sum<warp_size>(value);
  if (lane == 0) warp_sums[threadIdx.x / warp_size] = value;
  __syncthreads();
  return warp_reduce_sum<warp_size>(lane < blockDim.x / warp_size ? warp_sums[lane] : 0);
}

}  // namespace ladder
