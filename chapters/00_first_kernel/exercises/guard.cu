/// @file
/// Compute y[i] = 2 * x[i] + 1 again, now for any n.
///
/// A block has at most 1024 threads, so a long vector needs several blocks. Launch enough blocks of
/// 256 threads to have a thread for each element. The last block may then have too many threads,
/// and those must touch nothing.

constexpr int threads = 256;

__global__ void map_kernel(const float* x, float* y, int n) {
#if SKELETON
  // TODO: Find this thread's element, and compute it if it exists.
#elif NAIVE
  for (int i = threadIdx.x; i < n; i += threads) y[i] = 2 * x[i] + 1;
#else
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = 2 * x[i] + 1;
#endif
}

void solve(const float* x, float* y, int n) {
#if SKELETON
  const int blocks = 1;  // TODO: Launch enough blocks for n elements.
#elif NAIVE
  const int blocks = 1;
#else
  const int blocks = (n + threads - 1) / threads;
#endif
  map_kernel<<<blocks, threads>>>(x, y, n);
}
