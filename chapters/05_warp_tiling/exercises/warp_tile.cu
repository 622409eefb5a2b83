/// @file
/// Give a register-tiled kernel 16-byte accesses, and take its bank conflicts away.
///
/// A block of 256 threads computes a 128×128 tile, and a thread four 4×4 squares of it. Write how
/// the tiles reach shared memory, and where each thread's squares are. `load_vector` and
/// `store_vector` are in common/tile/vector_access.cuh. The lesson's index functions are in
/// common/tile/warp_layout.hpp, but it is worth working them out yourself.

#include "common/core/gemm.hpp"
#include "common/core/launch.cuh"
#include "common/tile/tile_order.hpp"
#include "common/tile/vector_access.cuh"

using namespace ladder;

constexpr int block_side = 128;
constexpr int block_k = 8;
constexpr int threads = 256;

struct Stage {
#if SKELETON
  alignas(16) float a[block_k][block_side];  // TODO: A's tile is transposed. Does it need padding?
#else
  alignas(16) float a[block_k][block_side + 4];  // Transposed; each row starts four banks along.
#endif
  alignas(16) float b[block_k][block_side];
};

/// Copies the 128×8 tile at the top left of `a`, and the 8×128 tile at the top left of `b`, to the
/// stage. Each tile is 256 vectors.
__device__ void load_tiles(Stage& stage, const Matrix<const float>& a,
                           const Matrix<const float>& b) {
#if SKELETON
  // TODO: Load one vector of each tile, and store A's transposed.
#else
  const int thread = threadIdx.x;
  const Position in_a{thread / 2, thread % 2 * 4};
  const Position in_b{thread / 32, thread % 32 * 4};
  const Vector<float> from_a = load_vector(a, in_a.row, in_a.col);
  const Vector<float> from_b = load_vector(b, in_b.row, in_b.col);
  for (int i = 0; i < 4; ++i) stage.a[in_a.col + i][in_a.row] = from_a[i];
  store_vector(&stage.b[in_b.row][in_b.col], from_b);
#endif
}

/// Returns the first row of this thread's upper (i = 0) or lower (i = 1) squares, within the tile.
/// `square_col` does the same for its left and right squares.
__device__ int square_row(int i) {
#if SKELETON
  return threadIdx.x / 16 * 8 + i * 4;  // TODO: Place the squares so that no read has a conflict.
#else
  // A warp's tile is 32×64, and its lanes are a grid of 4×8 in each quarter of that.
  return threadIdx.x / warp_size / 2 * 32 + i * 16 + threadIdx.x % warp_size / 8 * 4;
#endif
}

__device__ int square_col(int j) {
#if SKELETON
  return threadIdx.x % 16 * 8 + j * 4;
#else
  return threadIdx.x / warp_size % 2 * 64 + j * 32 + threadIdx.x % 8 * 4;
#endif
}

__global__ void __launch_bounds__(threads) gemm_kernel(Gemm args) {
  __shared__ Stage stage;
  const Position tile = tile_corner(args.c, block_side, block_side, blockIdx.x);

  Vector<float> acc[8][2] = {};  // A vector for each of 8 rows, in the left and the right squares.
  for (int first = 0; first < args.a.cols; first += block_k) {
    load_tiles(stage, args.a.from(tile.row, first), args.b.from(first, tile.col));
    __syncthreads();
#pragma unroll 1
    for (int k = 0; k < block_k; ++k) {
      Vector<float> a[2];
      Vector<float> b[2];
      for (int i = 0; i < 2; ++i) a[i] = load_vector(&stage.a[k][square_row(i)]);
      for (int j = 0; j < 2; ++j) b[j] = load_vector(&stage.b[k][square_col(j)]);
#if NAIVE
#pragma unroll 1
#endif
      for (int i = 0; i < 8; ++i) {
        for (int j = 0; j < 8; ++j) acc[i][j / 4][j % 4] += a[i / 4][i % 4] * b[j / 4][j % 4];
      }
    }
    __syncthreads();
  }
  const Matrix<float> c = args.c.from(tile.row, tile.col);
#pragma unroll
  for (int i = 0; i < 8; ++i) {
    const int row = square_row(i / 4) + i % 4;
    for (int j = 0; j < 2; ++j) store_vector(c, row, square_col(j), acc[i][j]);
  }
}

Status solve(const Gemm& args, const Context& context) {
  return launch<gemm_kernel>({tile_count(args.c, block_side, block_side), threads}, context, args);
}
