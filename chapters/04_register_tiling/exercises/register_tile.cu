/// @file
/// Compute C = A·B with a 4×4 tile of C in each thread's registers.
///
/// A block of 256 threads computes a 64×64 tile. The loads into shared memory are written. Write
/// the rest: where this thread's 16 elements are, the outer products, and the stores. The lanes of
/// a warp should lie along a row of the tile, or their reads will have bank conflicts.

#include "common/core/gemm.hpp"
#include "common/core/launch.cuh"
#include "common/tile/tile_order.hpp"

using namespace ladder;

constexpr int block_side = 64;
constexpr int block_k = 8;
constexpr int thread_side = 4;
constexpr int threads_across = block_side / thread_side;
constexpr int threads = threads_across * threads_across;

struct Stage {
  float a[block_side][block_k];
  float b[block_k][block_side];
};

using Accumulator = float[thread_side][thread_side];

/// Copies the top left of `matrix` to a tile, with zeros for what lies past its edges.
template <int rows, int cols>
__device__ void load_tile(float (&tile)[rows][cols], const Matrix<const float>& matrix) {
  for (int i = threadIdx.x; i < rows * cols; i += threads) {
    tile[i / cols][i % cols] = matrix.contains(i / cols, i % cols) ? matrix(i / cols, i % cols) : 0;
  }
}

/// Returns the first row and column of this thread's elements, within the block's tile.
__device__ Position own_corner() {
#if SKELETON
  return {0, 0};  // TODO: Give each thread a square of its own.
#else
  const int thread = threadIdx.x;
  return {thread / threads_across * thread_side, thread % threads_across * thread_side};
#endif
}

/// Adds the stage's part of the product to this thread's accumulator.
__device__ void multiply_tile(Accumulator& acc, const Stage& stage, Position own) {
#if SKELETON
  // TODO: For each k, read 4 values of A and 4 of B, and multiply each with each.
#else
  for (int k = 0; k < block_k; ++k) {
    float a[thread_side];
    float b[thread_side];
    for (int i = 0; i < thread_side; ++i) a[i] = stage.a[own.row + i][k];
    for (int j = 0; j < thread_side; ++j) b[j] = stage.b[k][own.col + j];
    for (int i = 0; i < thread_side; ++i) {
      for (int j = 0; j < thread_side; ++j) acc[i][j] += a[i] * b[j];
    }
  }
#endif
}

/// Writes the accumulator to the top left of `c`, which may be smaller than it, or empty.
__device__ void store_tile(const Matrix<float>& c, const Accumulator& acc) {
#if SKELETON
  // TODO: Store the elements that `c` contains.
#else
  for (int i = 0; i < thread_side; ++i) {
    for (int j = 0; j < thread_side; ++j) {
      if (c.contains(i, j)) c(i, j) = acc[i][j];
    }
  }
#endif
}

__global__ void gemm_kernel(Gemm args) {
  __shared__ Stage stage;
  const Position tile = tile_corner(args.c, block_side, block_side, blockIdx.x);
  const Position own = own_corner();

  Accumulator acc = {};
  for (int k = 0; k < args.a.cols; k += block_k) {
    load_tile(stage.a, args.a.from(tile.row, k));
    load_tile(stage.b, args.b.from(k, tile.col));
    __syncthreads();
    multiply_tile(acc, stage, own);
    __syncthreads();
  }
  store_tile(args.c.from(tile.row + own.row, tile.col + own.col), acc);
}

Status solve(const Gemm& args, const Context& context) {
  return launch<gemm_kernel>({tile_count(args.c, block_side, block_side), threads}, context, args);
}
