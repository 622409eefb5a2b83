/// @file
/// Step 3: each warp has a compact tile, over which its lanes are interleaved.
///
/// A thread's 8×8 accumulator is now four 4×4 squares, half a warp tile apart. The vectors that
/// neighbouring lanes read then lie side by side, so that no two of them share a bank.

#include "common/core/launch.cuh"
#include "common/tile/tile_order.hpp"
#include "common/tile/vector_access.cuh"
#include "common/tile/warp_layout.hpp"
#include "steps.hpp"

namespace ladder::warp_tiling::steps {
namespace {

constexpr int block_m = 128;
constexpr int block_n = 128;
constexpr int block_k = 8;
constexpr int warp_m = 32;
constexpr int warp_n = 64;
constexpr int thread_m = 8;
constexpr int thread_n = 8;
constexpr int threads = (block_m / thread_m) * (block_n / thread_n);
constexpr int blocks_per_sm = 2;  // This limits the compiler to 128 registers a thread.

/// A stage holds one tile of A, transposed, and one tile of B in shared memory.
struct Stage {
  float a[block_k][block_m + transposed_padding];
  float b[block_k][block_n];
};

/// The accumulator holds this thread's elements of C, in registers, while they are summed over K.
using Accumulator = float[thread_m][thread_n];

/// Returns the corner of this thread's first square within the block's tile.
__device__ Position own_corner() {
  constexpr int warps_n = block_n / warp_n;
  const int warp = threadIdx.x / warp_size;
  const Position lane = lane_position(threadIdx.x % warp_size, warp_n / thread_n);
  return {warp / warps_n * warp_m + lane.row * vec_width,
          warp % warps_n * warp_n + lane.col * vec_width};
}

/// Copies the next tiles of A and B to shared memory. Each is exactly one vector for each thread.
__device__ void load_tiles(Stage& stage, const Matrix<const float>& a,
                           const Matrix<const float>& b) {
  static_assert(block_m * block_k == threads * vec_width && block_m == block_n);
  const Position in_a = vector_position<float>(threadIdx.x, block_k);
  const Position in_b = vector_position<float>(threadIdx.x, block_n);
  const Vector<float> from_a = load_vector(a, in_a.row, in_a.col);
  const Vector<float> from_b = load_vector(b, in_b.row, in_b.col);
  for (int i = 0; i < vec_width; ++i) stage.a[in_a.col + i][in_a.row] = from_a[i];
  store_vector(&stage.b[in_b.row][in_b.col], from_b);
}

/// Reads a thread's 8 values from one row of a tile, as two vectors that start `gap` apart.
__device__ void load_values(float (&values)[2 * vec_width], const float* first, int gap) {
  for (int v = 0; v < 2; ++v) {
    const Vector<float> vector = load_vector(first + v * gap);
    for (int i = 0; i < vec_width; ++i) values[v * vec_width + i] = vector[i];
  }
}

/// Adds one outer product to the accumulator for each k of the stage. `own` is the corner of this
/// thread's tile within the block's.
__device__ void multiply_tile(Accumulator& acc, const Stage& stage, Position own) {
#pragma unroll
  for (int k = 0; k < block_k; ++k) {
    float a[thread_m];
    float b[thread_n];
    load_values(a, &stage.a[k][own.row], warp_m / 2);
    load_values(b, &stage.b[k][own.col], warp_n / 2);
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
    for (int j = 0; j < thread_n; j += vec_width) {
      const int row = i / vec_width * (warp_m / 2) + i % vec_width;
      const int col = j / vec_width * (warp_n / 2);
      store_vector(c, row, col, {acc[i][j], acc[i][j + 1], acc[i][j + 2], acc[i][j + 3]});
    }
  }
}

__global__ void __launch_bounds__(threads, blocks_per_sm) gemm_kernel(Gemm args) {
  auto& stage = shared_memory<Stage>();
  const Position tile = tile_corner(args.c, block_m, block_n, blockIdx.x);
  auto a = args.a.from(tile.row, 0);
  auto b = args.b.from(0, tile.col);
  const auto c = args.c.from(tile.row, tile.col);
  const Position own = own_corner();

  Accumulator acc = {};
  for (; a.cols > 0; a = a.from(0, block_k), b = b.from(block_k, 0)) {
    load_tiles(stage, a, b);
    __syncthreads();
    multiply_tile(acc, stage, own);
    __syncthreads();
  }
  store_tile(c.from(own.row, own.col), acc);
}

}  // namespace

Status warp_tiles(const Gemm& args, const Context& context) {
  if (const auto status = early_exit(args, context)) return *status;
  const Grid grid{tile_count(args.c, block_m, block_n), threads, sizeof(Stage)};
  return launch<gemm_kernel>(grid, context, args);
}

}  // namespace ladder::warp_tiling::steps
