/// @file
/// Add a bias to every row of a matrix: out[row][col] = x[row][col] + bias[col].
///
/// The matrices are stored row by row, so element (row, col) is at index row * cols + col. Blocks
/// and grids can have two dimensions: `dim3 block(32, 8)` is 32 threads across and 8 down. A thread
/// then has `threadIdx.y`, `blockIdx.y` and `blockDim.y` beside the three that end in `.x`. Give
/// each element a thread, with x along the columns and y along the rows.

__global__ void bias_kernel(const float* x, const float* bias, float* out, int rows, int cols) {
#if SKELETON
  // TODO: Find this thread's row and column, and compute that element if it exists.
#elif NAIVE
  if (blockIdx.x + blockIdx.y != 0) return;
  for (int i = threadIdx.y * 32 + threadIdx.x; i < rows * cols; i += 256) {
    out[i] = x[i] + bias[i % cols];
  }
#else
  const int col = blockIdx.x * blockDim.x + threadIdx.x;
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row < rows && col < cols) out[row * cols + col] = x[row * cols + col] + bias[col];
#endif
}

void solve(const float* x, const float* bias, float* out, int rows, int cols) {
  const dim3 block(32, 8);
#if SKELETON
  const dim3 grid(1, 1);  // TODO: Launch enough blocks across, and enough down.
#elif NAIVE
  const dim3 grid(1, 1);
#else
  const dim3 grid((cols + block.x - 1) / block.x, (rows + block.y - 1) / block.y);
#endif
  bias_kernel<<<grid, block>>>(x, bias, out, rows, cols);
}
