/// @file
/// Write a kernel that computes y[i] = 2 * x[i] + 1, with one thread for each element.
///
/// `solve` launches one block of n threads, so n is at most 1024. Every thread runs the kernel's
/// body, and `threadIdx.x` is its number, from 0 to n - 1. The grader has already put x and y in
/// the GPU's memory, and it checks y afterwards.

__global__ void map_kernel(const float* x, float* y, int n) {
#if SKELETON
  // TODO: Compute this thread's element of y.
#elif NAIVE
  if (threadIdx.x != 0) return;
  for (int i = 0; i < n; ++i) y[i] = 2 * x[i] + 1;
#else
  const int i = threadIdx.x;
  if (i < n) y[i] = 2 * x[i] + 1;
#endif
}

void solve(const float* x, float* y, int n) { map_kernel<<<1, n>>>(x, y, n); }
