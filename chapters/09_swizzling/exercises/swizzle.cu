/// @file
/// Multiply with `ldmatrix` and `mma.sync`, from tiles that have no bank conflicts.
///
/// A block of four warps computes a 64×64 tile of C = A·Bᵀ, and each warp 16 rows of it. Write the
/// swizzle, and the products. These are in the headers below:
///
/// - `ptx::ldmatrix(regs, row)` loads a 16×16 square into `std::uint32_t regs[4]`.
/// - `square_row(lane)` and `square_row_transposed(lane)` say which row of a square of A, and of B,
///   a lane points to.
/// - `ptx::mma_m16n8k16<fp16>(acc[j], a, b0, b1)` adds to one 16×8 fragment.

#include "common/core/gemm.hpp"
#include "common/core/launch.cuh"
#include "common/ptx/matrix_move.cuh"
#include "common/ptx/mma.cuh"
#include "common/tile/fragment.hpp"
#include "common/tile/store_fragments.cuh"
#include "common/tile/tile_order.hpp"
#include "common/tile/vector_access.cuh"

using namespace ladder;

constexpr int side = 64;  // Of all three tiles. A row of A's or B's is eight chunks of 16 bytes.
constexpr int threads = 4 * warp_size;

struct alignas(128) Tile {
  fp16 elements[side][side];

  /// Returns where the eight elements from (row, col) on are kept. `col` is a multiple of 8.
  __device__ fp16* chunk(int row, int col) {
#if SKELETON
    return &elements[row][col];  // TODO: Swizzle the chunks of each row.
#else
    return &elements[row][((col / 8) ^ (row % 8)) * 8];
#endif
  }
};

/// Fragment j of the accumulator has columns 8j to 8j + 7 of the warp's 16 rows.
using Accumulator = float[side / 8][4];

/// Adds the product of rows `first_row` to `first_row + 15` of `a`, and all of `b`, to `acc`.
__device__ void multiply_tile(Accumulator& acc, Tile& a, Tile& b, int first_row) {
  const int lane = threadIdx.x % warp_size;
#if SKELETON
  // TODO: For each 16 values of k, load one square of A and four of B, and multiply them.
#else
  const Position a_row = square_row(lane);
  const Position b_row = square_row_transposed(lane);
  for (int k = 0; k < side; k += 16) {
    std::uint32_t a_regs[4];
    ptx::ldmatrix(a_regs, a.chunk(first_row + a_row.row, k + a_row.col));
    for (int j = 0; j < side / 16; ++j) {
      std::uint32_t b_regs[4];
      ptx::ldmatrix(b_regs, b.chunk(16 * j + b_row.row, k + b_row.col));
      ptx::mma_m16n8k16<fp16>(acc[2 * j], a_regs, b_regs[0], b_regs[1]);
      ptx::mma_m16n8k16<fp16>(acc[2 * j + 1], a_regs, b_regs[2], b_regs[3]);
    }
  }
#endif
}

__device__ void load_tile(Tile& tile, const Matrix<const fp16>& matrix) {
#pragma unroll 1
  for (int i = threadIdx.x * 8; i < side * side; i += threads * 8) {
    store_vector(tile.chunk(i / side, i % side), load_vector(matrix, i / side, i % side));
  }
}

__global__ void gemm_kernel(GemmNT<fp16> args) {
  __shared__ Tile a;
  __shared__ Tile b;
  const Position tile = tile_corner(args.c, side, side, blockIdx.x);
  const int first_row = threadIdx.x / warp_size * 16;

  Accumulator acc = {};
  for (int k = 0; k < args.a.cols; k += side) {
    load_tile(a, args.a.from(tile.row, k));
    load_tile(b, args.b.from(tile.col, k));
    __syncthreads();
    multiply_tile(acc, a, b, first_row);
    __syncthreads();
  }
  store_fragments(args.c.from(tile.row + first_row, tile.col), acc);
}

Status solve(const GemmNT<fp16>& args, const Context& context) {
  return launch<gemm_kernel>({tile_count(args.c, side, side), threads}, context, args);
}
