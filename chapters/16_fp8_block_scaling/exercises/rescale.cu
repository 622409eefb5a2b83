/// @file
/// Multiply block-scaled FP8 matrices: C = (A ∘ a_scale) · (B ∘ b_scale)ᵀ.
///
/// A block of four warps computes a 64×64 tile, and each warp 16 rows of it. A stage is 128 values
/// of k, which are those that share a scale. The loads are written. Write the FP8 products, and the
/// promotion. `args.a_scale(row, k_block)` is the scale of a row of A, and
/// `args.b_scale(col / scale_block, k_block)` that of a column of C.

#include "common/core/fp8.hpp"
#include "common/core/launch.cuh"
#include "common/ptx/matrix_move.cuh"
#include "common/ptx/mma.cuh"
#include "common/tile/store_fragments.cuh"
#include "common/tile/swizzle.hpp"
#include "common/tile/tile_order.hpp"
#include "common/tile/vector_access.cuh"

using namespace ladder;

constexpr int side = 64;
constexpr int threads = 4 * warp_size;

using Tile = SwizzledTile<e4m3, side>;
/// Register e of fragment j is at `fragment_position(lane, e)`, moved 8j columns to the right.
using Accumulator = float[side / 8][4];

/// Adds the product of rows `first_row` to `first_row + 15` of `a`, and all of `b`, to `partial`.
__device__ void multiply_tile(Accumulator& partial, Tile& a, Tile& b, int first_row) {
  const int lane = threadIdx.x % warp_size;
#if SKELETON
  // TODO: As in "swizzle", but with ptx::mma_m16n8k32_e4m3, which takes 32 values of k. The
  // column that square_row gives counts 16-bit elements, and each of those is now two values.
#elif NAIVE
  const auto value = [](Tile& tile, int row, int k) {
    const std::uint32_t code = tile.chunk(row, k / 16 * 16)[k % 16].bits;
    return __uint_as_float((code & 0x80) << 24 | (code & 0x7f) << 20) * 0x1p120F;
  };
#pragma unroll 1
  for (int k = 0; k < scale_block; ++k) {
    for (int i = 0; i < side / 2; ++i) {
      const Position at = fragment_position(lane, i % 4);
      partial[i / 4][i % 4] += value(a, first_row + at.row, k) * value(b, i / 4 * 8 + at.col, k);
    }
  }
#else
  const Position a_row = square_row(lane);
  const Position b_row = square_row_transposed(lane);
  for (int k = 0; k < scale_block; k += 32) {  // Each of ldmatrix's 16-bit elements is two values.
    std::uint32_t a_regs[4];
    ptx::ldmatrix(a_regs, a.chunk(first_row + a_row.row, k + 2 * a_row.col));
    for (int j = 0; j < side / 16; ++j) {
      std::uint32_t b_regs[4];
      ptx::ldmatrix(b_regs, b.chunk(16 * j + b_row.row, k + 2 * b_row.col));
      ptx::mma_m16n8k32_e4m3(partial[2 * j], a_regs, b_regs[0], b_regs[1]);
      ptx::mma_m16n8k32_e4m3(partial[2 * j + 1], a_regs, b_regs[2], b_regs[3]);
    }
  }
#endif
}

/// Scales one block of K and adds it to `acc`. `corner` is the top left of this warp's rows in C.
__device__ void promote(Accumulator& acc, const Accumulator& partial, const ScaledGemm<e4m3>& args,
                        Position corner, int k_block) {
#if SKELETON
  // TODO: Multiply each element by its two scales. Rows past the end of C have none.
#else
  const float b_scale = args.b_scale(corner.col / scale_block, k_block);
  for (int e = 0; e < 4; ++e) {
    const int row = corner.row + fragment_position(threadIdx.x % warp_size, e).row;
    const float scale = row < args.c.rows ? args.a_scale(row, k_block) * b_scale : 0;
    for (int j = 0; j < side / 8; ++j) acc[j][e] += partial[j][e] * scale;
  }
#endif
}

__device__ void load_tile(Tile& tile, const Matrix<const e4m3>& matrix) {
  const int col = threadIdx.x % 8 * 16;
#pragma unroll 1
  for (int row = threadIdx.x / 8; row < side; row += threads / 8) {
    store_vector(tile.chunk(row, col), load_vector(matrix, row, col));
  }
}

__global__ void gemm_kernel(ScaledGemm<e4m3> args) {
  auto& [a, b] = shared_memory<Tile[2]>();
  const Position tile = tile_corner(args.c, side, side, blockIdx.x);
  const int first_row = threadIdx.x / warp_size * 16;

  Accumulator acc = {};
  for (int k_block = 0; k_block * scale_block < args.a.cols; ++k_block) {
    load_tile(a, args.a.from(tile.row, k_block * scale_block));
    load_tile(b, args.b.from(tile.col, k_block * scale_block));
    __syncthreads();
    Accumulator partial = {};
    multiply_tile(partial, a, b, first_row);
    promote(acc, partial, args, {tile.row + first_row, tile.col}, k_block);
    __syncthreads();
  }
  store_fragments(args.c.from(tile.row + first_row, tile.col), acc);
}

Status solve(const ScaledGemm<e4m3>& args, const Context& context) {
  return launch<gemm_kernel>({tile_count(args.c, side, side), threads, sizeof(Tile[2])}, context,
                             args);
}
