/// @file
/// Chapter 06: load the next tile while this one is multiplied.
///
/// Chapter 05's block loaded, waited, multiplied and waited again. With two stages it asks for the
/// next tile first, multiplies while that is on its way, and needs only one barrier for each tile.
/// The functions that it calls are chapter 05's, in common/tile/register_tile.cuh.

#include "common/core/launch.cuh"
#include "common/tile/register_tile.cuh"
#include "common/tile/tile_order.hpp"
#include "kernel.hpp"

namespace ladder::double_buffering {
namespace {

constexpr int block_m = 128;
constexpr int block_n = 128;
constexpr int block_k = 8;
constexpr int warp_m = 32;
constexpr int warp_n = 64;
constexpr int thread_m = 8;
constexpr int thread_n = 8;
constexpr int stages = 2;
constexpr int blocks_per_sm = 2;  // This limits the compiler to 128 registers a thread.

using Tile = RegisterTile<TileSizes{block_m, block_n, block_k, warp_m, warp_n, thread_m, thread_n}>;

// [prologue]
__global__ void __launch_bounds__(Tile::threads, blocks_per_sm) gemm_kernel(Gemm args) {
  auto& buffers = shared_memory<Tile::Stage[stages]>();
  const Position tile = tile_corner(args.c, block_m, block_n, blockIdx.x);
  auto a = args.a.from(tile.row, 0);
  auto b = args.b.from(0, tile.col);
  const auto c = args.c.from(tile.row, tile.col);
  const Position own = Tile::own_corner();

  // While one tile is multiplied from shared memory, the next waits in registers, in `fetched`.
  const auto fetch_next_tile = [&](bool whole) {
    a = a.from(0, block_k);
    b = b.from(block_k, 0);
    return Tile::fetch_tile(a, b, whole);  // Past the end of K it gives zeros.
  };
  int tiles_left = ceil_div(a.cols, block_k);
  const int edge_tiles = tiles_left - Tile::whole_tiles(a, b);
  int stage = 0;
  Tile::stash_tile(buffers[stage], Tile::fetch_tile(a, b, false));
  Tile::Fetched fetched = fetch_next_tile(false);
  __syncthreads();
  auto next_fragments = Tile::load_fragments(buffers[stage], 0, own);
  // [prologue]

  // [mainloop]
  Tile::Accumulator acc = {};
  const auto step = [&](bool whole) {
#pragma unroll
    for (int k = 0; k < block_k; ++k) {
      // The fragments are double-buffered too: those for the next k load while these multiply.
      const auto fragments = next_fragments;
      if (k == block_k - 1) {
        stage ^= 1;
        Tile::stash_tile(buffers[stage], fetched);
        fetched = fetch_next_tile(whole);  // Nothing waits for these loads until the next step.
        __syncthreads();
      }
      next_fragments = Tile::load_fragments(buffers[stage], (k + 1) % block_k, own);
      Tile::multiply_fragments(acc, fragments);
    }
  };
  // Each step fetches the tile two after its own, so the edge tests start two steps early.
  for (; tiles_left > edge_tiles + 2; --tiles_left) step(true);
  for (; tiles_left > 0; --tiles_left) step(false);
  Tile::store_tile(c.from(own.row, own.col), acc);
  // [mainloop]
}

}  // namespace

Status gemm(const Gemm& args, const Context& context) {
  if (const auto status = early_exit(args, context)) return *status;
  const Grid grid{tile_count(args.c, block_m, block_n), Tile::threads, sizeof(Tile::Stage[stages])};
  return launch<gemm_kernel>(grid, context, args);
}

Tiling tiling() { return {block_m, block_n, block_k, stages}; }

}  // namespace ladder::double_buffering
