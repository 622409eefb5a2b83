/// @file
/// Write a mainloop that loads the next tile while it multiplies this one.
///
/// Chapter 05's functions are given, as members of `Tile` (common/tile/register_tile.cuh):
///
/// - `Tile::fetch_tile(a, b, false)` loads this thread's part of the tiles at the top left of a and
///   b into registers, and returns a `Tile::Fetched`. Past the end of K it gives zeros.
/// - `Tile::stash_tile(stage, fetched)` stores that to shared memory.
///
/// One barrier for each tile is enough.

#include "common/core/gemm.hpp"
#include "common/core/launch.cuh"
#include "common/tile/register_tile.cuh"
#include "common/tile/tile_order.hpp"

using namespace ladder;

using Tile = RegisterTile<TileSizes{64, 64, 16, 16, 32, 4, 4}>;

/// Adds the product of a stage's tiles to the accumulator.
__device__ void multiply_tile(Tile::Accumulator& acc, const Tile::Stage& stage) {
  for (int k = 0; k < Tile::block_k; ++k) {
    Tile::multiply_fragments(acc, Tile::load_fragments(stage, k, Tile::own_corner()));
  }
}

__global__ void __launch_bounds__(Tile::threads) gemm_kernel(Gemm args) {
  auto& buffers = shared_memory<Tile::Stage[2]>();
  const Position tile = tile_corner(args.c, Tile::block_m, Tile::block_n, blockIdx.x);
  const auto a = args.a.from(tile.row, 0);  // `a.from(0, k)` starts at A's tile for this k,
  const auto b = args.b.from(0, tile.col);  // and `b.from(k, 0)` at B's.

  Tile::Accumulator acc = {};
#if SKELETON
  // TODO: Multiply all the tiles along K into `acc`, with the two buffers in turn.
#else
  Tile::stash_tile(buffers[0], Tile::fetch_tile(a, b, false));
  __syncthreads();
  int stage = 0;
  for (int k = 0; k < a.cols; k += Tile::block_k) {
    const int next_k = k + Tile::block_k;
    const Tile::Fetched next = Tile::fetch_tile(a.from(0, next_k), b.from(next_k, 0), false);
    multiply_tile(acc, buffers[stage]);
    stage ^= 1;
    Tile::stash_tile(buffers[stage], next);
    __syncthreads();
  }
#endif
  const Position own = Tile::own_corner();
  Tile::store_tile(args.c.from(tile.row + own.row, tile.col + own.col), acc);
}

Status solve(const Gemm& args, const Context& context) {
  const Grid grid{tile_count(args.c, Tile::block_m, Tile::block_n), Tile::threads,
                  sizeof(Tile::Stage[2])};
  return launch<gemm_kernel>(grid, context, args);
}
