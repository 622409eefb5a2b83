/// @file
/// Count how many elements of x fall in each of 64 bins. `counts` starts at zero.
///
/// An `atomicAdd` to `counts` for each element would be right, but all the GPU's threads would
/// queue at the same few addresses. Atomics also work on shared memory, where only one block
/// competes, and where they are far faster. So let each block count its own 1024 elements there,
/// and then add its counts to the global ones. This is called privatization.

constexpr int bins = 64;
constexpr int threads = 256;
constexpr int block_elements = 1024;

__device__ int bin_of(float value) {
  return min(max(static_cast<int>(floorf(8 * value)) + bins / 2, 0), bins - 1);
}

__global__ void histogram_kernel(const float* x, int* counts, int n) {
  __shared__ int own[bins];
  const int first = blockIdx.x * block_elements;
  const int end = min(first + block_elements, n);
#if SKELETON
  // TODO: Count the elements from `first` up to `end` in `own`, and add that to `counts`.
#elif NAIVE
  for (int i = first + threadIdx.x; i < end; i += threads) atomicAdd(&counts[bin_of(x[i])], 1);
#else
  if (threadIdx.x < bins) own[threadIdx.x] = 0;
  __syncthreads();
  for (int i = first + threadIdx.x; i < end; i += threads) atomicAdd(&own[bin_of(x[i])], 1);
  __syncthreads();
  if (threadIdx.x < bins) atomicAdd(&counts[threadIdx.x], own[threadIdx.x]);
#endif
}

void solve(const float* x, int* counts, int n) {
  histogram_kernel<<<(n + block_elements - 1) / block_elements, threads>>>(x, counts, n);
}
