/// @file
/// The mainloop of chapter 24's own kernel and of its steps. It is chapter 09's, with two changes.
/// The tile of B is loaded as two halves, which may come from anywhere in B. And each warp spans
/// the whole width of the tile, so that each thread has columns of both halves.
#pragma once

#include "common/core/launch.cuh"
#include "common/ptx/matrix_move.cuh"
#include "common/ptx/mma.cuh"
#include "common/ptx/mma_k8.cuh"
#include "common/tile/epilogue.cuh"
#include "common/tile/swizzle.hpp"
#include "common/tile/tile_order.hpp"
#include "common/tile/vector_access.cuh"
#include "common/tile/warp_layout.hpp"

namespace ladder::fused_epilogues::basic {

constexpr int block_m = 128;
constexpr int block_n = 128;
constexpr int block_k = swizzle_cols;
constexpr int half_n = block_n / 2;
constexpr int warp_m = 32;
constexpr int threads = block_m / warp_m * warp_size;
constexpr int fragments_m = warp_m / fragment_rows;
constexpr int fragments_n = block_n / fragment_cols;

/// A stage holds one tile of A and one tile of B in shared memory.
template <typename T>
struct Stage {
  SwizzledTile<T, block_m> a;
  SwizzledTile<T, block_n> b;
};

/// The warp's accumulator is a grid of 16×8 fragments, and each lane holds four floats of each.
using Accumulator = float[fragments_m][fragments_n][4];

/// Returns the first row, within the block's tile, of row `i` of this warp's fragments.
__device__ inline int fragment_top(int i) {
  return static_cast<int>(threadIdx.x) / warp_size * warp_m + i * fragment_rows;
}

/// Copies `rows` rows of the matrix into the tile from row `top` on, with zeros past an edge.
template <int rows, typename T, typename Tile>
__device__ void load_rows(Tile& tile, int top, const Matrix<const T>& matrix) {
  constexpr int rows_at_once = threads * vector_size<T> / block_k;
  const auto [first, col] = vector_position<T>(threadIdx.x, block_k);
  if (whole_tile(matrix, rows, block_k)) {
#pragma unroll
    for (int i = 0; i < rows; i += rows_at_once) {
      store_vector(tile.chunk(top + first + i, col), load_vector(&matrix(first + i, col)));
    }
    return;
  }
#pragma unroll 1
  for (int row = first; row < rows; row += rows_at_once) {
    store_vector(tile.chunk(top + row, col), load_vector(matrix, row, col));
  }
}

/// Copies `half_n` columns of a K×N matrix into the tile's rows from `top` on. Neighbouring lanes
/// take neighbouring values of k, so that their stores have no bank conflicts.
template <typename T, typename Tile>
__device__ void load_columns(Tile& tile, int top, const Matrix<const T>& matrix) {
  constexpr int width = vector_size<T>;
  const int k = threadIdx.x % block_k;
#pragma unroll 1
  for (int n = threadIdx.x / block_k * width; n < half_n; n += threads / block_k * width) {
    const Vector<T> vector = load_vector(matrix, k, n);
    for (int i = 0; i < width; ++i) tile.chunk(top + n + i, k - k % width)[k % width] = vector[i];
  }
}

/// Adds the product of the stage's tiles to the accumulator, on the tensor cores.
template <typename T>
__device__ void multiply_tile(Accumulator& acc, Stage<T>& stage) {
  const Position a_row = square_row(threadIdx.x % warp_size);
  const Position b_row = square_row_transposed(threadIdx.x % warp_size);
#pragma unroll
  for (int k = 0; k < block_k; k += square_side) {
    std::uint32_t a[fragments_m][4];
    for (int i = 0; i < fragments_m; ++i) {
      ptx::ldmatrix(a[i], stage.a.chunk(fragment_top(i) + a_row.row, k + a_row.col));
    }
#pragma unroll
    for (int j = 0; j < fragments_n; j += 2) {
      std::uint32_t b[4];
      ptx::ldmatrix(b, stage.b.chunk(j * fragment_cols + b_row.row, k + b_row.col));
      for (int i = 0; i < fragments_m; ++i) {
        if constexpr (std::is_same_v<T, fp16>) {
          for (int h = 0; h < 2; ++h) {  // sm_75 takes the square's 16 values of k in two halves.
            ptx::mma_m16n8k8(acc[i][j], a[i][2 * h], a[i][2 * h + 1], b[h]);
            ptx::mma_m16n8k8(acc[i][j + 1], a[i][2 * h], a[i][2 * h + 1], b[2 + h]);
          }
        } else {
          ptx::mma_m16n8k16<T>(acc[i][j], a[i], b[0], b[1]);
          ptx::mma_m16n8k16<T>(acc[i][j + 1], a[i], b[2], b[3]);
        }
      }
    }
  }
}

/// Does the same without tensor cores. Each lane computes the elements that `mma.sync` would give
/// it.
template <typename T>
__device__ void multiply_tile_plainly(Accumulator& acc, Stage<T>& stage) {
#pragma unroll 1
  for (int k = 0; k < block_k; ++k) {
    const auto value = [&](auto& tile, int row) {
      return float(tile.chunk(row, k - k % vector_size<T>)[k % vector_size<T>]);
    };
#pragma unroll
    for (int f = 0; f < fragments_m * fragments_n; ++f) {
      const int i = f / fragments_n;
      const int j = f % fragments_n;
      for (int e = 0; e < 4; ++e) {
        const auto [row, col] = fragment_position(threadIdx.x % warp_size, e);
        acc[i][j][e] +=
            value(stage.a, fragment_top(i) + row) * value(stage.b, j * fragment_cols + col);
      }
    }
  }
}

/// The tensor cores of sm_75 have no bf16, and the GPUs before sm_90 share their PTX with it.
template <typename T>
constexpr bool on_tensor_cores =
#if __CUDA_ARCH__ >= 900
    true;
#else
    std::is_same_v<T, fp16>;
#endif

/// Accumulates the product of A's rows from `row` on with two halves of a tile of B. The
/// accumulator's left half gets the product's columns from `left` on, and its right half those from
/// `right` on.
template <typename T>
__device__ void mainloop(Accumulator& acc, const AnyGemm<T>& args, int row, int left, int right) {
  auto& stage = shared_memory<Stage<T>>();
  for (auto a = args.a.from(row, 0); a.cols > 0; a = a.from(0, block_k)) {
    const int k = args.a.cols - a.cols;
    load_rows<block_m>(stage.a, 0, a);
    if (args.b_is_kn) {
      load_columns(stage.b, 0, args.b.from(k, left));
      load_columns(stage.b, half_n, args.b.from(k, right));
    } else {
      load_rows<half_n>(stage.b, 0, args.b.from(left, k));
      load_rows<half_n>(stage.b, half_n, args.b.from(right, k));
    }
    __syncthreads();
    if constexpr (on_tensor_cores<T>) {
      multiply_tile(acc, stage);
    } else {
      multiply_tile_plainly(acc, stage);
    }
    __syncthreads();
  }
}

}  // namespace ladder::fused_epilogues::basic
