/// @file
/// Compute y[i] = 2 * x[i] + 1 for any n, with a grid of a fixed size.
///
/// A thread must now take several elements. In a grid-stride loop it starts at its own number in
/// the grid, and steps by the number of threads in the grid; `gridDim.x` is the number of blocks.
/// At each step a warp's lanes then have neighbouring elements, which matters because memory moves
/// in sectors of 32 bytes. Chapter 02 says more about those.

__global__ void map_kernel(const float* x, float* y, int n) {
#if SKELETON
  // TODO: Loop over this thread's elements.
#elif NAIVE
  const int each = (n - 1) / (gridDim.x * blockDim.x) + 1;
  const int first = (blockIdx.x * blockDim.x + threadIdx.x) * each;
  for (int i = first; i < min(first + each, n); ++i) y[i] = 2 * x[i] + 1;
#else
  const int step = gridDim.x * blockDim.x;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += step) y[i] = 2 * x[i] + 1;
#endif
}

void solve(const float* x, float* y, int n) { map_kernel<<<8, 128>>>(x, y, n); }
