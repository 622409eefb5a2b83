/// @file
/// Find the bug. This kernel computes C = A·B, and on a GPU its results are right.
///
/// It can go on being right for years, and then crash on the day that a matrix ends where the GPU's
/// mapped memory does. Grade it as it is, read the emulator's report, and mend it.

#include "common/core/gemm.hpp"
#include "common/core/launch.cuh"
#include "common/tile/tile_order.hpp"

using namespace ladder;

constexpr int side = 16;

/// A thread computes two elements of C, half a tile apart.
__global__ void gemm_kernel(Gemm args) {
  const Position tile = tile_corner(args.c, 2 * side, side, blockIdx.x);
  const int row = tile.row + threadIdx.x % side;
  const int col = tile.col + threadIdx.x / side;
  if (!args.c.contains(row, col)) return;

  float upper = 0;
  float lower = 0;
  const bool has_lower = args.c.contains(row + side, col);
  for (int k = 0; k < args.a.cols; ++k) {
    const float b = args.b(k, col);
    upper += args.a(row, k) * b;
#if SKELETON
    lower += args.a(row + side, k) * b;
#else
    if (has_lower) lower += args.a(row + side, k) * b;
#endif
  }
  args.c(row, col) = upper;
  if (has_lower) args.c(row + side, col) = lower;
}

Status solve(const Gemm& args, const Context& context) {
  return launch<gemm_kernel>({tile_count(args.c, 2 * side, side), side * side}, context, args);
}
