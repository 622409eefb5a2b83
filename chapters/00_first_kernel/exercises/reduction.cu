/// @file
/// Add up a vector, into `*total`, which starts at zero. This is a reduction, and here threads must
/// work together. They have three tools:
///
/// - An array that is marked `__shared__` exists once for each block. All the block's threads can
///   read and write it, and it starts with garbage.
/// - `__syncthreads()` is a barrier: it waits until every thread of the block has reached it, so
///   none may skip it. A thread may read what another wrote, or overwrite what another read, only
///   after a barrier.
/// - `atomicAdd(address, value)` adds safely even when other threads add to the same place. They
///   take turns, so many atomics on one address are slow.
///
/// Have each block add up its 256 elements in shared memory, and then make one atomic addition. One
/// thread could add them all, and that passes. It is faster to fold the array in half eight times.

constexpr int threads = 256;

__global__ void sum_kernel(const float* x, float* total, int n) {
#if NAIVE
  for (int i = threadIdx.x; i < n && blockIdx.x == 0; i += threads) atomicAdd(total, x[i]);
#else
  __shared__ float partial[threads];
  const int thread = threadIdx.x;
  const int i = blockIdx.x * threads + thread;
#endif
#if SKELETON
  // TODO: Store this thread's element in `partial`, add up the array, and add its sum to `*total`.
#elif !NAIVE
  partial[thread] = i < n ? x[i] : 0;
  // Each round folds the upper half of what is left onto the lower half.
  for (int half = threads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (thread < half) partial[thread] += partial[thread + half];
  }
  if (thread == 0) atomicAdd(total, partial[0]);
#endif
}

void solve(const float* x, float* total, int n) {
#if NAIVE
  sum_kernel<<<1, threads>>>(x, total, n);
#else
  sum_kernel<<<(n + threads - 1) / threads, threads>>>(x, total, n);
#endif
}
