/// @file
/// Chapter 16: multiply in FP8, and rescale after every 128 of K.
///
/// This is chapter 09's kernel. A row of a tile is still 128 bytes, which in FP8 is 128 values:
/// exactly the values that share a scale. Each K tile is multiplied into a partial accumulator that
/// starts from zero, and that is then scaled and added to the main accumulator.

#include "common/core/launch.cuh"
#include "common/ptx/matrix_move.cuh"
#include "common/ptx/mma.cuh"
#include "common/tile/store_fragments.cuh"
#include "common/tile/swizzle.hpp"
#include "common/tile/tile_order.hpp"
#include "common/tile/vector_access.cuh"
#include "common/tile/warp_layout.hpp"
#include "kernel.hpp"

namespace ladder::block_scaling {
namespace {

constexpr int block_m = 128;
constexpr int block_n = scale_block;  // So that a block needs one scale of B for each tile of K.
constexpr int block_k = scale_block;
constexpr int warp_m = 32;  // Half of chapter 09's, because a thread holds two accumulators.
constexpr int warp_n = 64;
constexpr int warps_n = block_n / warp_n;
constexpr int threads = block_m / warp_m * warps_n * warp_size;
constexpr int mma_k = 32;

struct Stage {
  SwizzledTile<e4m3, block_m> a;
  SwizzledTile<e4m3, block_n> b;
};

using Accumulator = float[warp_m / fragment_rows][warp_n / fragment_cols][4];

/// Copies the top left `rows` × `block_k` of `matrix` to shared memory, with zeros past its edges.
template <int rows>
__device__ void load_tile(SwizzledTile<e4m3, rows>& tile, const Matrix<const e4m3>& matrix) {
  constexpr int rows_at_once = threads / swizzle_chunks;
  const auto [first, col] = vector_position<e4m3>(threadIdx.x, block_k);
  if (whole_tile(matrix, rows, block_k)) {
#pragma unroll
    for (int i = 0; i < rows; i += rows_at_once) {
      store_vector(tile.chunk(first + i, col), load_vector(&matrix(first + i, col)));
    }
    return;
  }
#pragma unroll 1
  for (int row = first; row < rows; row += rows_at_once) {
    store_vector(tile.chunk(row, col), load_vector(matrix, row, col));
  }
}

/// Adds this warp's part of the stage's product to `acc`; `own` is its corner in the block's tile.
/// `ldmatrix` moves 16-bit elements, whatever they mean. Here each is two FP8 values, so a column
/// of its 8×8 matrices counts for two values of k.
__device__ void multiply_tile(Accumulator& acc, Stage& stage, Position own) {
  const Position a_row = square_row(threadIdx.x % warp_size);
  const Position b_row = square_row_transposed(threadIdx.x % warp_size);
#pragma unroll
  for (int k = 0; k < block_k; k += mma_k) {
    std::uint32_t a[warp_m / square_side][4];
    for (int i = 0; i < warp_m / square_side; ++i) {
      ptx::ldmatrix(a[i], stage.a.chunk(own.row + i * square_side + a_row.row, k + 2 * a_row.col));
    }
#pragma unroll
    for (int j = 0; j < warp_n / square_side; ++j) {
      std::uint32_t b[4];
      ptx::ldmatrix(b, stage.b.chunk(own.col + j * square_side + b_row.row, k + 2 * b_row.col));
      for (int i = 0; i < warp_m / square_side; ++i) {
        ptx::mma_m16n8k32_e4m3(acc[i][2 * j], a[i], b[0], b[1]);
        ptx::mma_m16n8k32_e4m3(acc[i][2 * j + 1], a[i], b[2], b[3]);
      }
    }
  }
}

/// Promotes one block of K: acc += partial × the row's scale in A × the tile's scale in B.
/// `corner` is the top left of this warp's tile in C.
__device__ void promote(Accumulator& acc, const Accumulator& partial, const ScaledGemm<e4m3>& args,
                        Position corner, int k_block) {
  const float b_scale = args.b_scale(corner.col / scale_block, k_block);
#pragma unroll
  for (int i = 0; i < warp_m / fragment_rows; ++i) {
#pragma unroll
    for (int e = 0; e < 4; ++e) {
      const int row =
          corner.row + i * fragment_rows + fragment_position(threadIdx.x % warp_size, e).row;
      const float scale = args.a_scale(min(row, args.c.rows - 1), k_block) * b_scale;
      for (int j = 0; j < warp_n / fragment_cols; ++j) acc[i][j][e] += partial[i][j][e] * scale;
    }
  }
}

#ifndef LADDER_TEMPLATES_ONLY  // Chapter 24 builds a kernel with epilogues from the above.

__global__ void __launch_bounds__(threads) gemm_kernel(ScaledGemm<e4m3> args) {
  auto& stage = shared_memory<Stage>();
  const Position tile = tile_corner(args.c, block_m, block_n, blockIdx.x);
  auto a = args.a.from(tile.row, 0);
  auto b = args.b.from(tile.col, 0);
  const int warp = threadIdx.x / warp_size;
  const Position own{warp / warps_n * warp_m, warp % warps_n * warp_n};
  const Position corner{tile.row + own.row, tile.col + own.col};

  Accumulator acc = {};
  for (int k_block = 0; a.cols > 0; ++k_block, a = a.from(0, block_k), b = b.from(0, block_k)) {
    load_tile(stage.a, a);
    load_tile(stage.b, b);
    __syncthreads();
    Accumulator partial = {};
    multiply_tile(partial, stage, own);
    promote(acc, partial, args, corner, k_block);
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < warp_m / fragment_rows; ++i) {
    store_fragments(args.c.from(corner.row + i * fragment_rows, corner.col), acc[i]);
  }
}

#endif

}  // namespace

#ifndef LADDER_TEMPLATES_ONLY
Status gemm(const ScaledGemm<e4m3>& args, const Context& context) {
  if (const auto status = early_exit(args, context)) return *status;
  const Grid grid{tile_count(args.c, block_m, block_n), threads, sizeof(Stage)};
  return launch<gemm_kernel>(grid, context, args);
}

Tiling tiling() { return {block_m, block_n, block_k}; }
#endif

}  // namespace ladder::block_scaling
