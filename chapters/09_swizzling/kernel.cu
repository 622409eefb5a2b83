/// @file
/// Chapter 09: `ldmatrix`, `mma.sync`, and a swizzle that ends the bank conflicts.
///
/// WMMA hid the addresses that each lane reads, so chapter 08 had to keep plain rows. With the
/// instructions beneath it each lane supplies its own address, and so the tile can be swizzled.

#include "common/core/launch.cuh"
#include "common/ptx/matrix_move.cuh"
#include "common/ptx/mma.cuh"
#include "common/tile/store_fragments.cuh"
#include "common/tile/swizzle.hpp"
#include "common/tile/tile_order.hpp"
#include "common/tile/vector_access.cuh"
#include "common/tile/warp_layout.hpp"
#include "kernel.hpp"

namespace ladder::swizzling {
namespace {

constexpr int block_m = 128;
constexpr int block_n = 128;
constexpr int block_k = swizzle_cols;
constexpr int warp_m = 64;
constexpr int warp_n = 64;
constexpr int warps_n = block_n / warp_n;
constexpr int warps = block_m / warp_m * warps_n;
constexpr int threads = warps * warp_size;
constexpr int side = 16;  // One ldmatrix loads a square of this many rows and columns.

/// A stage holds one tile of A and one tile of B in shared memory.
struct Stage {
  SwizzledTile<fp16, block_m> a;
  SwizzledTile<fp16, block_n> b;
};

/// The fragments are this lane's part of its warp's A and B operands, for 16 values of k.
struct Fragments {
  std::uint32_t a[warp_m / side][4];
  std::uint32_t b[warp_n / side][4];
};

/// The warp's accumulator is a grid of 16×8 fragments, and each lane holds four floats of each.
using Accumulator = float[warp_m / ptx::mma_m][warp_n / ptx::mma_n][4];

/// Copies a tile from global to shared memory in vectors, with zeros for what lies past an edge.
template <int rows>
__device__ void load_tile(SwizzledTile<fp16, rows>& tile, const Matrix<const fp16>& matrix) {
  constexpr int rows_at_once = threads * vector_size<fp16> / block_k;
  const auto [first, col] = vector_position<fp16>(threadIdx.x, block_k);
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

/// Loads the warp's fragments for the 16 values from `k` on, with `ldmatrix`. `own` is the corner
/// of this warp's tile within the block's.
__device__ Fragments load_fragments(Stage& stage, int k, Position own) {
  const int lane = threadIdx.x % warp_size;
  const Position a_row = square_row(lane);
  const Position b_row = square_row_transposed(lane);
  Fragments fragments;
  for (int i = 0; i < warp_m / side; ++i) {
    ptx::ldmatrix(fragments.a[i], stage.a.chunk(own.row + i * side + a_row.row, k + a_row.col));
  }
  for (int j = 0; j < warp_n / side; ++j) {
    ptx::ldmatrix(fragments.b[j], stage.b.chunk(own.col + j * side + b_row.row, k + b_row.col));
  }
  return fragments;
}

/// Adds the product of the fragments to the accumulator. A 16×16 square of B covers 16 columns of
/// C, and one `mma.sync` computes 8, so the square's upper 8 rows take one and its lower 8 another.
__device__ void multiply_fragments(Accumulator& acc, const Fragments& fragments) {
  for (int i = 0; i < warp_m / side; ++i) {
    for (int j = 0; j < warp_n / side; ++j) {
      const auto& b = fragments.b[j];
      ptx::mma_m16n8k16<fp16>(acc[i][2 * j], fragments.a[i], b[0], b[1]);
      ptx::mma_m16n8k16<fp16>(acc[i][2 * j + 1], fragments.a[i], b[2], b[3]);
    }
  }
}

/// Rounds the warp's accumulator and writes it to C, straight from registers.
__device__ void store_tile(const Matrix<fp16>& c, const Accumulator& acc) {
#pragma unroll
  for (int i = 0; i < warp_m / ptx::mma_m; ++i) store_fragments(c.from(i * ptx::mma_m, 0), acc[i]);
}

__global__ void __launch_bounds__(threads) gemm_kernel(GemmNT<fp16> args) {
  auto& stage = shared_memory<Stage>();
  const Position tile = tile_corner(args.c, block_m, block_n, blockIdx.x);
  auto a = args.a.from(tile.row, 0);
  auto b = args.b.from(tile.col, 0);
  const auto c = args.c.from(tile.row, tile.col);
  const int warp = threadIdx.x / warp_size;
  const Position own{warp / warps_n * warp_m, warp % warps_n * warp_n};

  Accumulator acc = {};
  for (; a.cols > 0; a = a.from(0, block_k), b = b.from(0, block_k)) {
    load_tile(stage.a, a);
    load_tile(stage.b, b);
    __syncthreads();
#pragma unroll
    for (int k = 0; k < block_k; k += ptx::mma_k) {
      multiply_fragments(acc, load_fragments(stage, k, own));
    }
    __syncthreads();
  }
  store_tile(c.from(own.row, own.col), acc);
}

}  // namespace

Status gemm(const GemmNT<fp16>& args, const Context& context) {
  if (const auto status = early_exit(args, context)) return *status;
  const Grid grid{tile_count(args.c, block_m, block_n), threads, sizeof(Stage)};
  return launch<gemm_kernel>(grid, context, args);
}

Tiling tiling() { return {block_m, block_n, block_k}; }

}  // namespace ladder::swizzling
