/// @file
/// Step 1: the plain double buffer.
///
/// Each step of the mainloop asks for the next tile, multiplies this one, and only then stores the
/// next to the other stage. The functions that it calls are chapter 05's.

#include "common/core/launch.cuh"
#include "common/tile/register_tile.cuh"
#include "common/tile/tile_order.hpp"
#include "steps.hpp"

namespace ladder::double_buffering::steps {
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

__global__ void __launch_bounds__(Tile::threads, blocks_per_sm) gemm_kernel(Gemm args) {
  auto& buffers = shared_memory<Tile::Stage[stages]>();
  const Position tile = tile_corner(args.c, block_m, block_n, blockIdx.x);
  auto a = args.a.from(tile.row, 0);
  auto b = args.b.from(0, tile.col);
  const auto c = args.c.from(tile.row, tile.col);
  const Position own = Tile::own_corner();

  const int whole_tiles = Tile::whole_tiles(a, b);
  int stage = 0;
  Tile::stash_tile(buffers[stage], Tile::fetch_tile(a, b, false));
  __syncthreads();

  Tile::Accumulator acc = {};
  const auto step = [&](bool whole) {
    a = a.from(0, block_k);
    b = b.from(block_k, 0);
    const Tile::Fetched next = Tile::fetch_tile(a, b, whole);  // Past the end of K it gives zeros.
#pragma unroll
    for (int k = 0; k < block_k; ++k) {
      Tile::multiply_fragments(acc, Tile::load_fragments(buffers[stage], k, own));
    }
    stage ^= 1;
    Tile::stash_tile(buffers[stage], next);  // This is the first use of what was fetched.
    __syncthreads();
  };
  // Each step fetches the tile after its own, so the edge tests start one step early.
  for (int tiles_left = whole_tiles; tiles_left > 1; --tiles_left) step(true);
  while (a.cols > 0) step(false);
  Tile::store_tile(c.from(own.row, own.col), acc);
}

}  // namespace

Status double_buffer(const Gemm& args, const Context& context) {
  if (const auto status = early_exit(args, context)) return *status;
  const Grid grid{tile_count(args.c, block_m, block_n), Tile::threads, sizeof(Tile::Stage[stages])};
  return launch<gemm_kernel>(grid, context, args);
}

}  // namespace ladder::double_buffering::steps
