/// @file
/// Find the bug. This kernel's author saved some work at the end of K, and a GPU nearly always
/// gives the right result.
///
/// Whether it does depends on what the kernel before it happened to leave in shared memory.

#include "common/core/gemm.hpp"
#include "common/core/launch.cuh"
#include "common/tile/tile_order.hpp"

using namespace ladder;

constexpr int side = 16;

__global__ void gemm_kernel(Gemm args) {
  __shared__ float a_tile[side][side];
  __shared__ float b_tile[side][side];
  const Position tile = tile_corner(args.c, side, side, blockIdx.x);
  auto a = args.a.from(tile.row, 0);
  auto b = args.b.from(0, tile.col);
  const int row = threadIdx.x / side;
  const int col = threadIdx.x % side;

  float sum = 0;
  for (; a.cols > 0; a = a.from(0, side), b = b.from(side, 0)) {
#if SKELETON
    // Past the end of K, B's tile has zeros, so it does not matter what A's has.
    if (a.contains(row, col)) a_tile[row][col] = a(row, col);
#else
    // Both tiles need their zeros, because 0 times a NaN or an infinity is NaN.
    a_tile[row][col] = a.contains(row, col) ? a(row, col) : 0;
#endif
    b_tile[row][col] = b.contains(row, col) ? b(row, col) : 0;
    __syncthreads();
    for (int k = 0; k < side; ++k) sum += a_tile[row][k] * b_tile[k][col];
    __syncthreads();
  }
  const Matrix<float> c = args.c.from(tile.row, tile.col);
  if (c.contains(row, col)) c(row, col) = sum;
}

Status solve(const Gemm& args, const Context& context) {
  return launch<gemm_kernel>({tile_count(args.c, side, side), side * side}, context, args);
}
