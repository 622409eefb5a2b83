/// @file
/// Chapter 08: tensor cores, through WMMA.
///
/// The block and warp tiles stay, but thread tiles go: a whole warp multiplies two 16×16 matrices
/// with one call. The inputs are fp16, and B is stored as N×K, so both tiles load the same way.

#include <mma.h>

#include "common/core/launch.cuh"
#include "common/tile/tile_order.hpp"
#include "common/tile/vector_access.cuh"
#include "common/tile/warp_layout.hpp"
#include "kernel.hpp"

namespace ladder::tensor_cores {
namespace {

namespace wmma = nvcuda::wmma;

constexpr int block_m = 128;
constexpr int block_n = 128;
constexpr int block_k = 64;
constexpr int warp_m = 64;
constexpr int warp_n = 64;
constexpr int warps_n = block_n / warp_n;
constexpr int warps = block_m / warp_m * warps_n;
constexpr int threads = warps * warp_size;
constexpr int side = 16;  // Every WMMA fragment has this many rows and columns.

// [types]
template <int rows>
using Tile = fp16[rows][block_k];

/// A stage holds one tile of A and one tile of B in shared memory.
struct Stage {
  Tile<block_m> a;
  Tile<block_n> b;
  float scratch[warps][side][side];  // Each warp's fragments pass through here in store_tile.
};

using AFragment = wmma::fragment<wmma::matrix_a, side, side, side, fp16, wmma::row_major>;
// The MMA's B operand is K×N. Our B is stored as N×K, which is that operand in column-major order.
using BFragment = wmma::fragment<wmma::matrix_b, side, side, side, fp16, wmma::col_major>;
using Accumulator =
    wmma::fragment<wmma::accumulator, side, side, side, float>[warp_m / side][warp_n / side];
// [types]

/// Copies a tile from global to shared memory in vectors, with zeros for what lies past an edge.
template <int rows>
__device__ void load_tile(Tile<rows>& tile, const Matrix<const fp16>& matrix) {
  constexpr int rows_at_once = threads * vector_size<fp16> / block_k;
  const auto [first, col] = vector_position<fp16>(threadIdx.x, block_k);
  if (whole_tile(matrix, rows, block_k)) {
#pragma unroll
    for (int i = 0; i < rows; i += rows_at_once) {
      store_vector(&tile[first + i][col], load_vector(&matrix(first + i, col)));
    }
    return;
  }
#pragma unroll 1
  for (int row = first; row < rows; row += rows_at_once) {
    store_vector(&tile[row][col], load_vector(matrix, row, col));
  }
}

/// Adds the product of the stage's tiles to the warp's accumulator. `own` is the corner of this
/// warp's tile within the block's.
__device__ void multiply_tile(Accumulator& acc, const Stage& stage, Position own) {
#pragma unroll
  for (int k = 0; k < block_k; k += side) {
    AFragment a[warp_m / side];
    BFragment b[warp_n / side];
    for (int i = 0; i < warp_m / side; ++i) {
      wmma::load_matrix_sync(a[i], &stage.a[own.row + i * side][k], block_k);
    }
    for (int j = 0; j < warp_n / side; ++j) {
      wmma::load_matrix_sync(b[j], &stage.b[own.col + j * side][k], block_k);
    }
    for (int i = 0; i < warp_m / side; ++i) {
      for (int j = 0; j < warp_n / side; ++j) wmma::mma_sync(acc[i][j], a[i], b[j], acc[i][j]);
    }
  }
}

/// Rounds the warp's accumulator to fp16 and writes it to C. WMMA does not say which lane holds
/// which element, and stores only whole fp32 fragments. So each fragment goes through shared
/// memory, from where a lane can round eight neighbouring elements and test C's edges.
__device__ void store_tile(const Matrix<fp16>& c, const Accumulator& acc,
                           float (&scratch)[side][side]) {
  const auto [row, col] = vector_position<fp16>(threadIdx.x % warp_size, side);
#pragma unroll
  for (int i = 0; i < warp_m / side; ++i) {
#pragma unroll
    for (int j = 0; j < warp_n / side; ++j) {
      wmma::store_matrix_sync(&scratch[0][0], acc[i][j], side, wmma::mem_row_major);
      __syncwarp();
      Vector<fp16> rounded;
      for (int e = 0; e < vector_size<fp16>; ++e) rounded[e] = fp16(scratch[row][col + e]);
      store_vector(c, i * side + row, j * side + col, rounded);
      __syncwarp();
    }
  }
}

__global__ void __launch_bounds__(threads) gemm_kernel(GemmNT<fp16> args) {
  auto& stage = shared_memory<Stage>();
  const Position tile = tile_corner(args.c, block_m, block_n, blockIdx.x);
  auto a = args.a.from(tile.row, 0);
  auto b = args.b.from(tile.col, 0);
  const auto c = args.c.from(tile.row, tile.col);
  const int warp = threadIdx.x / warp_size;
  const Position own{warp / warps_n * warp_m, warp % warps_n * warp_n};

  Accumulator acc;
  for (auto& row : acc) {
    for (auto& fragment : row) wmma::fill_fragment(fragment, 0.0F);
  }
  for (; a.cols > 0; a = a.from(0, block_k), b = b.from(0, block_k)) {
    load_tile(stage.a, a);
    load_tile(stage.b, b);
    __syncthreads();
    multiply_tile(acc, stage, own);
    __syncthreads();
  }
  store_tile(c.from(own.row, own.col), acc, stage.scratch[warp]);
}

}  // namespace

Status gemm(const GemmNT<fp16>& args, const Context& context) {
  if (const auto status = early_exit(args, context)) return *status;
  const Grid grid{tile_count(args.c, block_m, block_n), threads, sizeof(Stage)};
  return launch<gemm_kernel>(grid, context, args);
}

Tiling tiling() { return {block_m, block_n, block_k}; }

}  // namespace ladder::tensor_cores
