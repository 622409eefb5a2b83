/// @file
/// Find the bug. This kernel computes C = A·B through shared memory, and on a GPU it passes small
/// tests.
///
/// A load from global memory takes hundreds of clocks, and that delay nearly always keeps the warps
/// in the order that the author had in mind. The emulator does not depend on luck.

#include "common/core/gemm.hpp"
#include "common/core/launch.cuh"
#include "common/tile/tile_order.hpp"

using namespace ladder;

constexpr int side = 16;
using Tile = float[side][side];

__device__ void load_tile(Tile& tile, const Matrix<const float>& matrix, Position own) {
  tile[own.row][own.col] = matrix.contains(own.row, own.col) ? matrix(own.row, own.col) : 0;
}

__global__ void gemm_kernel(Gemm args) {
  __shared__ Tile a_tile;
  __shared__ Tile b_tile;
  const Position tile = tile_corner(args.c, side, side, blockIdx.x);
  const int thread = threadIdx.x;
  const Position own{thread / side, thread % side};

  float sum = 0;
  for (int k = 0; k < args.a.cols; k += side) {
    load_tile(a_tile, args.a.from(tile.row, k), own);
    load_tile(b_tile, args.b.from(k, tile.col), own);
    __syncthreads();
    for (int i = 0; i < side; ++i) sum += a_tile[own.row][i] * b_tile[i][own.col];
#if !SKELETON
    __syncthreads();  // No thread may overwrite the tiles while another still reads them.
#endif
  }
  const Matrix<float> c = args.c.from(tile.row, tile.col);
  if (c.contains(own.row, own.col)) c(own.row, own.col) = sum;
}

Status solve(const Gemm& args, const Context& context) {
  return launch<gemm_kernel>({tile_count(args.c, side, side), side * side}, context, args);
}
