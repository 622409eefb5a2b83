/// @file
/// Make it fast. This transpose is right, and its loads are coalesced, but its stores are not.
///
/// Exchanging the row and the column would only move the trouble to the loads. Find a way to
/// coalesce both, which does not cause bank conflicts in their place.

constexpr int side = 32;

__global__ void transpose_kernel(const float* x, float* out, int rows, int cols) {
  const int first_row = blockIdx.y * side;
  const int first_col = blockIdx.x * side;
  int row = first_row + threadIdx.y;
  int col = first_col + threadIdx.x;
#if SKELETON
  if (row < rows && col < cols) out[col * rows + row] = x[row * cols + col];
#elif NAIVE
  __shared__ float tile[side][side];
#else
  __shared__ float tile[side][side + 1];  // The padding puts a column's elements in 32 banks.
#endif
#if !SKELETON
  if (row < rows && col < cols) tile[threadIdx.y][threadIdx.x] = x[row * cols + col];
  __syncthreads();

  // The lanes now walk down a column of the tile, which is along a row of `out`.
  row = first_row + threadIdx.x;
  col = first_col + threadIdx.y;
  if (row < rows && col < cols) out[col * rows + row] = tile[threadIdx.x][threadIdx.y];
#endif
}

void solve(const float* x, float* out, int rows, int cols) {
  const dim3 grid((cols + side - 1) / side, (rows + side - 1) / side);
  transpose_kernel<<<grid, dim3(side, side)>>>(x, out, rows, cols);
}
