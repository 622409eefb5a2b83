/// @file
/// Chapter 02: the lanes of a warp walk along a row of C, not down a column.
///
/// Two lines differ from chapter 01. Here neighbouring threads touch neighbouring addresses of B
/// and C, and share one element of A.

#include "common/core/launch.cuh"
#include "common/tile/tile_order.hpp"
#include "kernel.hpp"

namespace ladder::coalescing {
namespace {

constexpr int block_m = 32;
constexpr int block_n = 32;
constexpr int threads = block_m * block_n;
static_assert(threads <= 1024, "a block has at most 1024 threads");

__global__ void __launch_bounds__(threads) gemm_kernel(Gemm args) {
  const auto [a, b, c] = args;
  const Position tile = tile_corner(c, block_m, block_n, blockIdx.x);
  const int thread = threadIdx.x;
  const int row = tile.row + thread / block_n;
  const int col = tile.col + thread % block_n;
  if (!c.contains(row, col)) return;

  float sum = 0;
  for (int k = 0; k < a.cols; ++k) sum += a(row, k) * b(k, col);
  c(row, col) = sum;
}

}  // namespace

Status gemm(const Gemm& args, const Context& context) {
  if (const auto status = early_exit(args, context)) return *status;
  const Grid grid{tile_count(args.c, block_m, block_n), threads};
  return launch<gemm_kernel>(grid, context, args);
}

Tiling tiling() { return {block_m, block_n, 1}; }

}  // namespace ladder::coalescing
