/// @file
/// The three kernels that the exercise "choose_kernel" chooses among. Each computes C = A·Bᵀ.
#pragma once

#include "chapters/10_async_copies/exercises/mma_tile.cuh"
#include "common/tile/reduce.cuh"

namespace ladder {

constexpr int gemv_warps = 4;

/// Each warp computes one element of C.
static __global__ void gemv_kernel(GemmNT<fp16> args) {
  const Position tile = tile_corner(args.c, 1, gemv_warps, blockIdx.x);
  const int col = tile.col + threadIdx.x / warp_size;
  if (col >= args.c.cols) return;
  float sum = 0;
#pragma unroll 1
  for (int k = threadIdx.x % warp_size; k < args.a.cols; k += warp_size) {
    sum += float(args.a(tile.row, k)) * float(args.b(col, k));
  }
  sum = warp_reduce_sum<warp_size>(sum);
  if (threadIdx.x % warp_size == 0) args.c(tile.row, col) = fp16(sum);
}

inline Status run_gemv(const GemmNT<fp16>& args, const Context& context) {
  const Grid grid{tile_count(args.c, 1, gemv_warps), gemv_warps * warp_size};
  return launch<gemv_kernel>(grid, context, args);
}

template <typename Tile>
__global__ void tiles_kernel(GemmNT<fp16> args) {
  const Position tile = tile_corner(args.c, Tile::block_m, Tile::block_n, blockIdx.x);
  typename Tile::Accumulator acc = {};
  Tile::mainloop(acc, args.a.from(tile.row, 0), args.b.from(tile.col, 0),
                 ceil_div(args.a.cols, Tile::block_k));
  Tile::store(args.c.from(tile.row, tile.col), acc);
}

/// It refuses unaligned rows as a kernel with TMA would.
template <int block_m>
Status run_tiles(const GemmNT<fp16>& args, const Context& context) {
  using Tile = MmaTile<block_m>;
  if (!args.a.rows_aligned() || !args.b.rows_aligned()) {
    return Status::refused("run_tiles needs rows of A and B that start on 16 bytes");
  }
  const Grid grid{tile_count(args.c, block_m, Tile::block_n), Tile::threads};
  return launch<tiles_kernel<Tile>>(grid, context, args);
}

}  // namespace ladder
