/// @file
/// Make it fast. This kernel adds a bias to every row of a matrix, and it is right.
///
/// Its author gave each thread a row, so that a thread walks through memory in order. That is the
/// fast way on a CPU. Grade it to see what it costs here, and then change whatever you like.

#if NAIVE
constexpr int threads = 1;
#else
constexpr int threads = 128;
#endif

#if SKELETON
__global__ void bias_kernel(const float* x, const float* bias, float* out, int rows, int cols) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  for (int col = 0; col < cols; ++col) out[row * cols + col] = x[row * cols + col] + bias[col];
}

void solve(const float* x, const float* bias, float* out, int rows, int cols) {
  bias_kernel<<<(rows + threads - 1) / threads, threads>>>(x, bias, out, rows, cols);
}
#else
/// A block takes a row, and its threads walk along it side by side.
__global__ void bias_kernel(const float* x, const float* bias, float* out, int cols) {
  const int first = blockIdx.x * cols;
  for (int col = threadIdx.x; col < cols; col += blockDim.x) {
    out[first + col] = x[first + col] + bias[col];
  }
}

void solve(const float* x, const float* bias, float* out, int rows, int cols) {
  bias_kernel<<<rows, threads>>>(x, bias, out, cols);
}
#endif
