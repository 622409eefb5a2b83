/// @file
/// Chapter 10: a pipeline of asynchronous copies.
///
/// `cp.async` moves tiles to shared memory without passing through registers, so two tiles can be
/// on their way while a third is multiplied. The arithmetic is chapter 09's, for bf16 too.

#include "common/core/launch.cuh"
#include "common/ptx/cp_async.cuh"
#include "common/ptx/matrix_move.cuh"
#include "common/ptx/mma.cuh"
#include "common/tile/store_fragments.cuh"
#include "common/tile/swizzle.hpp"
#include "common/tile/tile_order.hpp"
#include "common/tile/vector_access.cuh"
#include "common/tile/warp_layout.hpp"
#include "kernel.hpp"

namespace ladder::async_copies {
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
constexpr int stages = 3;

/// A stage holds one tile of A and one tile of B in shared memory.
template <typename T>
struct Stage {
  SwizzledTile<T, block_m> a;
  SwizzledTile<T, block_n> b;
};
static_assert(stages * sizeof(Stage<fp16>) <= 99 << 10, "sm_86 and sm_89 give a block 99 KiB");

/// The fragments are this lane's part of its warp's A and B operands, for 16 values of k.
struct Fragments {
  std::uint32_t a[warp_m / side][4];
  std::uint32_t b[warp_n / side][4];
};

/// The warp's accumulator is a grid of 16×8 fragments, and each lane holds four floats of each.
using Accumulator = float[warp_m / ptx::mma_m][warp_n / ptx::mma_n][4];

/// Starts this thread's copies of a tile, and does not wait for them.
template <typename T, int rows>
__device__ void load_tile(SwizzledTile<T, rows>& tile, const Matrix<const T>& matrix) {
  constexpr int rows_at_once = threads * vector_size<T> / block_k;
  const auto [first, col] = vector_position<T>(threadIdx.x, block_k);
  if (whole_tile(matrix, rows, block_k)) {
#pragma unroll
    for (int i = 0; i < rows; i += rows_at_once) {
      ptx::cp_async(tile.chunk(first + i, col), &matrix(first + i, col));
    }
    return;
  }
#pragma unroll 1
  for (int row = first; row < rows; row += rows_at_once) {
    if (matrix.rows_aligned() && matrix.contains(row, col)) {
      const int valid = min(matrix.cols - col, vector_size<T>);
      ptx::cp_async(tile.chunk(row, col), &matrix(row, col), valid * sizeof(T));
    } else {
      store_vector(tile.chunk(row, col), load_vector(matrix, row, col));
    }
  }
}

/// Loads the warp's fragments for the 16 values from `k` on, with `ldmatrix`. `own` is the corner
/// of this warp's tile within the block's.
template <typename T>
__device__ Fragments load_fragments(Stage<T>& stage, int k, Position own) {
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
template <typename T>
__device__ void multiply_fragments(Accumulator& acc, const Fragments& fragments) {
  for (int i = 0; i < warp_m / side; ++i) {
    for (int j = 0; j < warp_n / side; ++j) {
      const auto& b = fragments.b[j];
      ptx::mma_m16n8k16<T>(acc[i][2 * j], fragments.a[i], b[0], b[1]);
      ptx::mma_m16n8k16<T>(acc[i][2 * j + 1], fragments.a[i], b[2], b[3]);
    }
  }
}

/// Rounds the warp's accumulator and writes it to C, straight from registers.
template <typename T>
__device__ void store_tile(const Matrix<T>& c, const Accumulator& acc) {
#pragma unroll
  for (int i = 0; i < warp_m / ptx::mma_m; ++i) store_fragments(c.from(i * ptx::mma_m, 0), acc[i]);
}

// [prologue]
template <typename T>
__global__ void __launch_bounds__(threads) gemm_kernel(GemmNT<T> args) {
  auto& buffers = shared_memory<Stage<T>[stages]>();
  const Position tile = tile_corner(args.c, block_m, block_n, blockIdx.x);
  auto a = args.a.from(tile.row, 0);
  auto b = args.b.from(tile.col, 0);
  const auto c = args.c.from(tile.row, tile.col);
  const int warp = threadIdx.x / warp_size;
  const Position own{warp / warps_n * warp_m, warp % warps_n * warp_n};

  // Every call commits one group, even an empty one past the end of K, because the waits below
  // count groups.
  const auto load_next_tile = [&](Stage<T>& stage) {
    if (a.cols > 0) {
      load_tile(stage.a, a);
      load_tile(stage.b, b);
      a = a.from(0, block_k);
      b = b.from(0, block_k);
    }
    ptx::cp_async_commit_group();
  };
  for (auto& stage : buffers) load_next_tile(stage);
  ptx::cp_async_wait_group<stages - 1>();
  __syncthreads();
  int stage = 0;
  Fragments next_fragments = load_fragments(buffers[stage], 0, own);
  // [prologue]

  // [mainloop]
  Accumulator acc = {};
  for (int tiles_left = ceil_div(args.a.cols, block_k); tiles_left > 0; --tiles_left) {
#pragma unroll
    for (int k = 0; k < block_k; k += ptx::mma_k) {
      const Fragments fragments = next_fragments;
      Stage<T>& current = buffers[stage];
      const bool last_k = k + ptx::mma_k == block_k;
      if (last_k) {
        ptx::cp_async_wait_group<stages - 2>();  // This thread's part of the next tile has landed,
        __syncthreads();  // and now so has every thread's. Nobody reads `current` again.
        stage = (stage + 1) % stages;
      }
      next_fragments = load_fragments(buffers[stage], (k + ptx::mma_k) % block_k, own);
      multiply_fragments<T>(acc, fragments);
      if (last_k) load_next_tile(current);
    }
  }
  store_tile(c.from(own.row, own.col), acc);
  // [mainloop]
}

}  // namespace

template <typename T>
Status gemm(const GemmNT<T>& args, const Context& context) {
  if (const auto status = early_exit(args, context)) return *status;
  const Grid grid{tile_count(args.c, block_m, block_n), threads, sizeof(Stage<T>[stages])};
  return launch<gemm_kernel<T>>(grid, context, args);
}

template Status gemm(const GemmNT<fp16>&, const Context&);
template Status gemm(const GemmNT<bf16>&, const Context&);

Tiling tiling() { return {block_m, block_n, block_k, stages}; }

}  // namespace ladder::async_copies
