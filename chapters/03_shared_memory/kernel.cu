/// @file
/// Chapter 03: a block copies tiles of A and B into shared memory, and reuses them.
///
/// In chapter 02 each thread fetched all that it multiplied. Here it fetches one element of each
/// tile, and also uses 31 of each that other threads fetched.

#include "common/core/launch.cuh"
#include "common/tile/tile_order.hpp"
#include "kernel.hpp"

namespace ladder::shared_tiles {
namespace {

constexpr int block_m = 32;
constexpr int block_n = 32;
constexpr int block_k = 32;
constexpr int threads = block_m * block_n;
static_assert(block_m == block_k && block_n == block_k, "a thread loads one element of each tile");

/// A stage holds one tile of A and one tile of B in shared memory.
struct Stage {
  float a[block_m][block_k];
  float b[block_k][block_n];
};

/// Copies this thread's element of each tile to the stage. Zeros stand in for what lies past an
/// edge, and add nothing to any dot product.
__device__ void load_tile(Stage& stage, const Matrix<const float>& a, const Matrix<const float>& b,
                          int row, int col) {
  stage.a[row][col] = a.contains(row, col) ? a(row, col) : 0;
  stage.b[row][col] = b.contains(row, col) ? b(row, col) : 0;
}

/// Adds the dot product of one row of A's tile and one column of B's tile to `sum`.
__device__ void multiply_tile(float& sum, const Stage& stage, int row, int col) {
#pragma unroll
  for (int k = 0; k < block_k; ++k) sum += stage.a[row][k] * stage.b[k][col];
}

__global__ void __launch_bounds__(threads) gemm_kernel(Gemm args) {
  auto& stage = shared_memory<Stage>();
  const Position tile = tile_corner(args.c, block_m, block_n, blockIdx.x);
  auto a = args.a.from(tile.row, 0);
  auto b = args.b.from(0, tile.col);
  const auto c = args.c.from(tile.row, tile.col);
  const int thread = threadIdx.x;
  const int row = thread / block_n;
  const int col = thread % block_n;

  // A thread outside C must not return early: its neighbours need its loads, and the barriers count
  // it.
  float sum = 0;
  for (; a.cols > 0; a = a.from(0, block_k), b = b.from(block_k, 0)) {
    load_tile(stage, a, b, row, col);
    __syncthreads();  // Nobody reads the stage until everybody has written it,
    multiply_tile(sum, stage, row, col);
    __syncthreads();  // and nobody overwrites it until everybody has read it.
  }
  if (c.contains(row, col)) c(row, col) = sum;
}

}  // namespace

Status gemm(const Gemm& args, const Context& context) {
  if (const auto status = early_exit(args, context)) return *status;
  const Grid grid{tile_count(args.c, block_m, block_n), threads, sizeof(Stage)};
  return launch<gemm_kernel>(grid, context, args);
}

Tiling tiling() { return {block_m, block_n, block_k}; }

}  // namespace ladder::shared_tiles
