/// @file
/// Compute C = A·B through tiles in shared memory.
///
/// A block of 256 threads computes a 16×16 tile of C. At each step along K it needs a 16×16 tile
/// of A and one of B. Write the mainloop, so that each of their elements comes from global memory
/// once for the whole block. M, N and K can be any size.

#include "common/core/gemm.hpp"
#include "common/core/launch.cuh"
#include "common/tile/tile_order.hpp"

using namespace ladder;

constexpr int side = 16;

__global__ void gemm_kernel(Gemm args) {
  __shared__ float a_tile[side][side];
  __shared__ float b_tile[side][side];
  const auto [a, b, c] = args;
  const Position tile = tile_corner(c, side, side, blockIdx.x);
  const int y = threadIdx.x / side;  // This thread's row in the tile,
  const int x = threadIdx.x % side;  // and its column.
  const int row = tile.row + y;
  const int col = tile.col + x;

  float sum = 0;
#if SKELETON
  // TODO: For each tile along K, fill a_tile and b_tile, and add their part of the product to sum.
#else
  for (int k = 0; k < a.cols; k += side) {
    a_tile[y][x] = a.contains(row, k + x) ? a(row, k + x) : 0;
    b_tile[y][x] = b.contains(k + y, col) ? b(k + y, col) : 0;
    __syncthreads();
    for (int i = 0; i < side; ++i) sum += a_tile[y][i] * b_tile[i][x];
    __syncthreads();
  }
#endif
  if (c.contains(row, col)) c(row, col) = sum;
}

Status solve(const Gemm& args, const Context& context) {
  return launch<gemm_kernel>({tile_count(args.c, side, side), side * side}, context, args);
}
