/// @file
/// Add up a value over a block of 256 threads, with shuffles and a single barrier.
///
/// The norm around it is written. The warm-up's reduction took a barrier for each of its eight
/// rounds. But the lanes of one warp can read each other's registers:
/// `__shfl_xor_sync(~0U, value, bit)` returns the `value` of the lane whose number is this one's
/// XOR `bit`.

#include "chapters/19_rmsnorm/exercises/normalise_row.cuh"

using namespace ladder;

/// Returns the sum of all the block's values, to every thread.
__device__ float block_sum(float value) {
#if SKELETON
  return value;  // TODO: Add up within each warp, and then across the warps.
#elif NAIVE
  __shared__ float partial[threads];
  for (int bit = threads / 2; bit > 0; bit /= 2) {
    partial[threadIdx.x] = value;
    __syncthreads();
    value += partial[threadIdx.x ^ bit];
    __syncthreads();
  }
  return value;
#else
  constexpr int warps = threads / warp_size;
  __shared__ float of_warp[warps];
  for (int bit = warp_size / 2; bit > 0; bit /= 2) value += __shfl_xor_sync(~0U, value, bit);
  if (threadIdx.x % warp_size == 0) of_warp[threadIdx.x / warp_size] = value;
  __syncthreads();
  value = of_warp[threadIdx.x % warps];
  for (int bit = warps / 2; bit > 0; bit /= 2) value += __shfl_xor_sync(~0U, value, bit);
  return value;
#endif
}

__global__ void norm_kernel(AddNorm<bf16> args) { normalise_row<block_sum>(args); }

Status solve(const AddNorm<bf16>& args, const Context& context) {
  return launch<norm_kernel>({args.out.rows, threads}, context, args);
}
