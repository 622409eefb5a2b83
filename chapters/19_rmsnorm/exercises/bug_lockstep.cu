/// @file
/// Find the bug. Reductions like this one were in the textbooks for years, and a GPU usually still
/// gets them right.
///
/// Since 2017, CUDA has not promised what its comment assumes.

#include "chapters/19_rmsnorm/exercises/normalise_row.cuh"

using namespace ladder;

/// Returns the sum of all the block's values, to every thread.
__device__ float block_sum(float value) {
  __shared__ float partial[threads];
  const int thread = threadIdx.x;
  partial[thread] = value;
  __syncthreads();
  if (thread < warp_size) {
    for (int other = thread + warp_size; other < threads; other += warp_size) {
      partial[thread] += partial[other];
    }
#if SKELETON
    // A warp's lanes run in lockstep, so these rounds need no barrier.
#endif
    for (int half = warp_size / 2; half > 0; half /= 2) {
#if !SKELETON
      __syncwarp();  // This round reads what other lanes wrote in the last.
#endif
      if (thread < half) partial[thread] += partial[thread + half];
    }
  }
#if NAIVE
  __syncthreads();
#endif
  __syncthreads();
  return partial[0];
}

__global__ void norm_kernel(AddNorm<bf16> args) { normalise_row<block_sum>(args); }

Status solve(const AddNorm<bf16>& args, const Context& context) {
  return launch<norm_kernel>({args.out.rows, threads}, context, args);
}
