/// @file
/// Find the bug. Reductions like this one were in the textbooks for years, and a GPU usually still
/// gets them right.
///
/// Since 2017, CUDA has not promised what the comment in `block_sum` assumes.

#include "chapters/19_rmsnorm/exercises/normalise_row.cuh"

using namespace ladder;

/// Returns the sum of all the block's values, to every thread.
__device__ float block_sum(float value) {
  __shared__ float of_thread[threads];
  __shared__ float of_warp[threads / warp_size];
  of_thread[threadIdx.x] = value;
#if SKELETON
  // A warp's lanes run in lockstep, so they need no barrier to read each other's values.
#elif NAIVE
  __syncthreads();
#else
  __syncwarp();  // Each lane is about to read what the others wrote.
#endif
  const int warp = threadIdx.x / warp_size;
  float sum = 0;
  for (int lane = 0; lane < warp_size; ++lane) sum += of_thread[warp * warp_size + lane];
  if (threadIdx.x % warp_size == 0) of_warp[warp] = sum;
  __syncthreads();

  float total = 0;
  for (const float part : of_warp) total += part;
  return total;
}

__global__ void norm_kernel(AddNorm<bf16> args) { normalise_row<block_sum>(args); }

Status solve(const AddNorm<bf16>& args, const Context& context) {
  return launch<norm_kernel>({args.out.rows, threads}, context, args);
}
