/// @file
/// Multiply on the tensor cores, with WMMA.
///
/// From here on the product is C = A·Bᵀ in fp16, with fp32 accumulators: A is M×K and B is N×K. A
/// block of four warps computes a 64×64 tile, and each warp a 32×32 quarter. The loads, and the way
/// from `shared.c` to C, are written. Write the accumulators, the products, and their stores to
/// `shared.c`.

#include <mma.h>

#include "common/core/gemm.hpp"
#include "common/core/launch.cuh"
#include "common/tile/tile_order.hpp"
#include "common/tile/vector_access.cuh"

using namespace ladder;
namespace wmma = nvcuda::wmma;

constexpr int side = 64;  // Of the tiles of A, B and C alike.
constexpr int threads = 4 * warp_size;

struct alignas(32) Shared {
  fp16 a[side][side];
  fp16 b[side][side];
  float c[side][side];
};

__device__ void load_tile(fp16 (&tile)[side][side], const Matrix<const fp16>& matrix) {
#pragma unroll 1
  for (int i = threadIdx.x * 8; i < side * side; i += threads * 8) {
    store_vector(&tile[i / side][i % side], load_vector(matrix, i / side, i % side));
  }
}

__global__ void gemm_kernel(GemmNT<fp16> args) {
  __shared__ Shared shared;
  const Position tile = tile_corner(args.c, side, side, blockIdx.x);
  const int warp = threadIdx.x / warp_size;
  const Position own{warp / 2 * 32, warp % 2 * 32};  // The corner of this warp's quarter.

#if SKELETON
  // TODO: Declare the accumulator fragments, and fill them with zeros.
#elif NAIVE
  float acc[32] = {};
  const int col = own.col + threadIdx.x % warp_size;
#else
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> acc[2][2];
  for (int i = 0; i < 4; ++i) wmma::fill_fragment(acc[i / 2][i % 2], 0.0F);
#endif
  for (int first = 0; first < args.a.cols; first += side) {
    load_tile(shared.a, args.a.from(tile.row, first));
    load_tile(shared.b, args.b.from(tile.col, first));
    __syncthreads();
#if SKELETON
    // TODO: For each 16 values of k, load fragments of A and B, and multiply them.
#elif NAIVE
    for (int k = 0; k < side; ++k) {
      const float b = shared.b[col][k];
#pragma unroll 1
      for (int i = 0; i < 32; ++i) acc[i] += float(shared.a[own.row + i][k]) * b;
    }
#else
    for (int k = 0; k < side; k += 16) {
      wmma::fragment<wmma::matrix_a, 16, 16, 16, fp16, wmma::row_major> a[2];
      wmma::fragment<wmma::matrix_b, 16, 16, 16, fp16, wmma::col_major> b[2];
      for (int i = 0; i < 2; ++i) {
        wmma::load_matrix_sync(a[i], &shared.a[own.row + 16 * i][k], side);
        wmma::load_matrix_sync(b[i], &shared.b[own.col + 16 * i][k], side);
      }
      for (int i = 0; i < 2; ++i) {
        for (int j = 0; j < 2; ++j) wmma::mma_sync(acc[i][j], a[i], b[j], acc[i][j]);
      }
    }
#endif
    __syncthreads();
  }
#if SKELETON
  // TODO: Store the accumulator fragments to this warp's quarter of shared.c.
#elif NAIVE
  for (int i = 0; i < 32; ++i) shared.c[own.row + i][col] = acc[i];
#else
  for (int i = 0; i < 2; ++i) {
    for (int j = 0; j < 2; ++j) {
      float* corner = &shared.c[own.row + 16 * i][own.col + 16 * j];
      wmma::store_matrix_sync(corner, acc[i][j], side, wmma::mem_row_major);
    }
  }
#endif
  __syncthreads();
  const Matrix<fp16> c = args.c.from(tile.row, tile.col);
  for (int i = threadIdx.x; i < side * side; i += threads) {
    if (c.contains(i / side, i % side)) c(i / side, i % side) = fp16(shared.c[i / side][i % side]);
  }
}

Status solve(const GemmNT<fp16>& args, const Context& context) {
  return launch<gemm_kernel>({tile_count(args.c, side, side), threads}, context, args);
}
