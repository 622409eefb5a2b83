/// @file
/// Compute the softmax of each row: out[col] = exp(x[col]) / (the sum of exp over the row).
///
/// `expf` overflows above 88, and x may be larger. Subtracting the row's maximum from every element
/// first changes no result, and keeps each power at 1 or less. So a row takes two reductions: its
/// maximum (`fmaxf`), and then its sum. A block takes one row, which may be shorter or longer than
/// the block.

constexpr int threads = 128;

#if !SKELETON
/// Combines a value from each of the block's threads, and returns the result to all of them.
template <typename Combine>
__device__ float reduce(float value, Combine combine) {
  __shared__ float partial[threads];
  partial[threadIdx.x] = value;
  for (unsigned half = threads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) {
      partial[threadIdx.x] = combine(partial[threadIdx.x], partial[threadIdx.x + half]);
    }
  }
  __syncthreads();
  return partial[0];  // Each kind of `Combine` has its own array, so no later call overwrites this.
}

#endif
__global__ void softmax_kernel(const float* x, float* out, int cols) {
  x += blockIdx.x * cols;
  out += blockIdx.x * cols;
#if SKELETON
  // TODO: x and out now point to this block's row. Find its maximum, then its sum, and write it.
#elif NAIVE
  float most = -INFINITY;
  float sum = 0;
  for (int col = 0; col < cols; ++col) most = fmaxf(most, x[col]);
  for (int col = 0; col < cols; ++col) sum += expf(x[col] - most);
  for (int col = threadIdx.x; col < cols; col += threads) out[col] = expf(x[col] - most) / sum;
#else
  float most = -INFINITY;
  for (int col = threadIdx.x; col < cols; col += threads) most = fmaxf(most, x[col]);
  most = reduce(most, [](float a, float b) { return fmaxf(a, b); });

  float sum = 0;
  for (int col = threadIdx.x; col < cols; col += threads) sum += expf(x[col] - most);
  sum = reduce(sum, [](float a, float b) { return a + b; });

  for (int col = threadIdx.x; col < cols; col += threads) out[col] = expf(x[col] - most) / sum;
#endif
}

void solve(const float* x, float* out, int rows, int cols) {
  softmax_kernel<<<rows, threads>>>(x, out, cols);
}
