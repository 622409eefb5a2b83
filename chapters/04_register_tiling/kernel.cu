/// @file
/// Chapter 04: each thread computes an 8×8 tile of C in its registers.
///
/// Chapter 03 read two values from shared memory for each multiply-add. Here a thread reads 8 of
/// A and 8 of B, and multiplies each with each: 16 values for 64 multiply-adds.

#include "common/core/launch.cuh"
#include "common/tile/tile_order.hpp"
#include "kernel.hpp"

namespace ladder::register_tiling {
namespace {

constexpr int block_m = 128;
constexpr int block_n = 128;
constexpr int block_k = 8;
constexpr int thread_m = 8;
constexpr int thread_n = 8;
constexpr int threads = (block_m / thread_m) * (block_n / thread_n);
constexpr int blocks_per_sm = 2;  // This limits the compiler to 128 registers a thread.

/// A stage holds one tile of A and one tile of B in shared memory.
struct Stage {
  float a[block_m][block_k];
  float b[block_k][block_n];
};

/// The accumulator holds this thread's elements of C, in registers, while they are summed over K.
using Accumulator = float[thread_m][thread_n];

/// Copies a tile from global to shared memory. Neighbouring threads take neighbouring elements,
/// which need not be the ones that they will later multiply.
template <int rows, int cols>
__device__ void load_tile(float (&tile)[rows][cols], const Matrix<const float>& matrix) {
  static_assert(rows * cols % threads == 0, "every thread loads the same number of elements");
#pragma unroll
  for (int first = 0; first < rows * cols; first += threads) {
    const int row = (first + threadIdx.x) / cols;
    const int col = (first + threadIdx.x) % cols;
    tile[row][col] = matrix.contains(row, col) ? matrix(row, col) : 0;
  }
}

/// Adds one outer product to the accumulator for each k of the stage. `own` is the corner of this
/// thread's tile within the block's.
__device__ void multiply_tile(Accumulator& acc, const Stage& stage, Position own) {
#pragma unroll
  for (int k = 0; k < block_k; ++k) {
    float a[thread_m];
    float b[thread_n];
    for (int i = 0; i < thread_m; ++i) a[i] = stage.a[own.row + i][k];
    for (int j = 0; j < thread_n; ++j) b[j] = stage.b[k][own.col + j];
    for (int i = 0; i < thread_m; ++i) {
      for (int j = 0; j < thread_n; ++j) acc[i][j] += a[i] * b[j];
    }
  }
}

/// Writes the accumulator to the top left corner of `c`, and skips what lies outside it.
__device__ void store_tile(const Matrix<float>& c, const Accumulator& acc) {
#pragma unroll
  for (int i = 0; i < thread_m; ++i) {
#pragma unroll
    for (int j = 0; j < thread_n; ++j) {
      if (c.contains(i, j)) c(i, j) = acc[i][j];
    }
  }
}

__global__ void __launch_bounds__(threads, blocks_per_sm) gemm_kernel(Gemm args) {
  auto& stage = shared_memory<Stage>();
  const Position tile = tile_corner(args.c, block_m, block_n, blockIdx.x);
  auto a = args.a.from(tile.row, 0);
  auto b = args.b.from(0, tile.col);
  const auto c = args.c.from(tile.row, tile.col);
  constexpr int threads_n = block_n / thread_n;
  const int thread = threadIdx.x;
  const Position own{thread / threads_n * thread_m, thread % threads_n * thread_n};

  Accumulator acc = {};
  for (; a.cols > 0; a = a.from(0, block_k), b = b.from(block_k, 0)) {
    load_tile(stage.a, a);
    load_tile(stage.b, b);
    __syncthreads();
    multiply_tile(acc, stage, own);
    __syncthreads();
  }
  store_tile(c.from(own.row, own.col), acc);
}

}  // namespace

Status gemm(const Gemm& args, const Context& context) {
  if (const auto status = early_exit(args, context)) return *status;
  const Grid grid{tile_count(args.c, block_m, block_n), threads, sizeof(Stage)};
  return launch<gemm_kernel>(grid, context, args);
}

Tiling tiling() { return {block_m, block_n, block_k}; }

}  // namespace ladder::register_tiling
