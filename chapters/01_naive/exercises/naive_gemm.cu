/// @file
/// Compute C = A·B with one thread for each element of C.
///
/// From here on, `solve` is a launcher like the chapters'. A is M×K, B is K×N and C is M×N. Each is
/// a `Matrix` (common/core/matrix.hpp): `a(row, col)` is an element, `a.rows` and `a.cols` are its
/// sizes, and `a.contains(row, col)` tests its edges. A matrix may have gaps between its rows, and
/// is never empty. C starts as garbage.

#include "common/core/gemm.hpp"
#include "common/core/launch.cuh"
#include "common/tile/tile_order.hpp"

using namespace ladder;

constexpr int side = 16;  // A block computes a square tile of C with this side.
constexpr int threads = side * side;

__global__ void gemm_kernel(Gemm args) {
  const auto [a, b, c] = args;
  const Position tile = tile_corner(c, side, side, blockIdx.x);  // The tile's first row and column.
#if SKELETON
  // TODO: Give each value of threadIdx.x an element of the tile, and compute it.
#elif NAIVE
  for (int row = tile.row; row < tile.row + side && threadIdx.x < side; ++row) {
    const int col = tile.col + threadIdx.x;
    if (!c.contains(row, col)) continue;
    c(row, col) = 0;
    for (int k = 0; k < a.cols; ++k) c(row, col) += a(row, k) * b(k, col);
  }
#else
  const int row = tile.row + threadIdx.x % side;
  const int col = tile.col + threadIdx.x / side;
  if (!c.contains(row, col)) return;

  float sum = 0;
  for (int k = 0; k < a.cols; ++k) sum += a(row, k) * b(k, col);
  c(row, col) = sum;
#endif
}

Status solve(const Gemm& args, const Context& context) {
  return launch<gemm_kernel>({tile_count(args.c, side, side), threads}, context, args);
}
