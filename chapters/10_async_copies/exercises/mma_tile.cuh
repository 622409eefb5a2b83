/// @file
/// Chapter 09's arithmetic in a small form, for the exercises that are about something else.
#pragma once

#include "common/core/gemm.hpp"
#include "common/core/launch.cuh"
#include "common/ptx/matrix_move.cuh"
#include "common/ptx/mma.cuh"
#include "common/tile/store_fragments.cuh"
#include "common/tile/swizzle.hpp"
#include "common/tile/tile_order.hpp"
#include "common/tile/vector_access.cuh"

namespace ladder {

/// A block of four warps computes a tile of C = A·Bᵀ with `rows` rows, and each warp 16 columns.
template <int rows>
struct MmaTile {
  static constexpr int block_m = rows;
  static constexpr int block_n = 64;
  static constexpr int block_k = swizzle_cols;
  static constexpr int threads = 4 * warp_size;

  struct Stage {
    SwizzledTile<fp16, block_m> a;
    SwizzledTile<fp16, block_n> b;
  };

  using Accumulator = float[block_m / square_side][2][4];

  /// Adds the product of the stage's tiles to the accumulator.
  static __device__ void multiply(Accumulator& acc, Stage& stage) {
    const Position a_row = square_row(threadIdx.x % warp_size);
    const Position b_row = square_row_transposed(threadIdx.x % warp_size);
    for (int k = 0; k < block_k; k += ptx::mma_k) {
      std::uint32_t b[4];
      ptx::ldmatrix(b, stage.b.chunk(first_col() + b_row.row, k + b_row.col));
      for (int i = 0; i < block_m / square_side; ++i) {
        std::uint32_t a[4];
        ptx::ldmatrix(a, stage.a.chunk(i * square_side + a_row.row, k + a_row.col));
        ptx::mma_m16n8k16<fp16>(acc[i][0], a, b[0], b[1]);
        ptx::mma_m16n8k16<fp16>(acc[i][1], a, b[2], b[3]);
      }
    }
  }

  /// Adds `k_tiles` tiles along K, from the top left of `a` and `b`, to the accumulator.
  static __device__ void mainloop(Accumulator& acc, const Matrix<const fp16>& a,
                                  const Matrix<const fp16>& b, int k_tiles) {
    __shared__ Stage stage;
    for (int k = 0; k < k_tiles * block_k; k += block_k) {
      load(stage.a, a.from(0, k));
      load(stage.b, b.from(0, k));
      __syncthreads();
      multiply(acc, stage);
      __syncthreads();
    }
  }

  /// Rounds the accumulator, and writes it to the top left of `c`.
  static __device__ void store(const Matrix<fp16>& c, const Accumulator& acc) {
#pragma unroll
    for (int i = 0; i < block_m / square_side; ++i) {
      store_fragments(c.from(i * square_side, first_col()), acc[i]);
    }
  }

 private:
  static __device__ int first_col() { return threadIdx.x / warp_size * square_side; }

  template <int count>
  static __device__ void load(SwizzledTile<fp16, count>& tile, const Matrix<const fp16>& matrix) {
    const int col = threadIdx.x % swizzle_chunks * vector_size<fp16>;
#pragma unroll 1
    for (int row = threadIdx.x / swizzle_chunks; row < count; row += threads / swizzle_chunks) {
      store_vector(tile.chunk(row, col), load_vector(matrix, row, col));
    }
  }
};

}  // namespace ladder
