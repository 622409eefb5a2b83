/// @file
/// Compute C = A·B with one thread for each element, and with every access coalesced.
///
/// A block has 256 threads, and a tile of 256 elements. Choose the tile's shape, and which element
/// each thread takes, so that no request touches more sectors than its bytes need. That goes for A
/// too: a warp that has two rows of the tile reads a sector of each, for 4 bytes of it.

#include "common/core/gemm.hpp"
#include "common/core/launch.cuh"
#include "common/tile/tile_order.hpp"

using namespace ladder;

constexpr int threads = 256;
#if SKELETON
constexpr int block_m = 256;  // TODO: Choose the tile's rows.
#else
constexpr int block_m = 8;
#endif
constexpr int block_n = threads / block_m;

__global__ void gemm_kernel(Gemm args) {
  const auto [a, b, c] = args;
  const Position tile = tile_corner(c, block_m, block_n, blockIdx.x);
#if SKELETON
  // TODO: Find this thread's element, and compute it.
#else
  const int row = tile.row + threadIdx.x / block_n;
  const int col = tile.col + threadIdx.x % block_n;
  if (!c.contains(row, col)) return;

  float sum = 0;
  for (int k = 0; k < a.cols; ++k) sum += a(row, k) * b(k, col);
  c(row, col) = sum;
#endif
}

Status solve(const Gemm& args, const Context& context) {
  return launch<gemm_kernel>({tile_count(args.c, block_m, block_n), threads}, context, args);
}
