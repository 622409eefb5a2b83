/// @file
/// Transpose a matrix: out[col][row] = x[row][col].
///
/// x has `rows` rows of `cols` elements, so out has `cols` rows of `rows` elements. Both are stored
/// row by row. Give each element a thread, as in "grid_2d". This time the launch is yours too.

__global__ void transpose_kernel(const float* x, float* out, int rows, int cols) {
#if SKELETON
  // TODO: Move this thread's element, if it has one.
#elif NAIVE
  for (int i = 0; i < rows * cols; ++i) out[i % cols * rows + i / cols] = x[i];
#else
  const int col = blockIdx.x * blockDim.x + threadIdx.x;
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row < rows && col < cols) out[col * rows + row] = x[row * cols + col];
#endif
}

void solve(const float* x, float* out, int rows, int cols) {
#if SKELETON
  // TODO: Launch the kernel.
#elif NAIVE
  transpose_kernel<<<1, 1>>>(x, out, rows, cols);
#else
  const dim3 block(32, 8);
  const dim3 grid((cols + block.x - 1) / block.x, (rows + block.y - 1) / block.y);
  transpose_kernel<<<grid, block>>>(x, out, rows, cols);
#endif
}
