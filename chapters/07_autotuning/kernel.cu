/// @file
/// Chapter 07: let measurement choose the tile sizes, for each shape and each GPU.
///
/// The kernel is chapter 06's, with its constants turned into a template parameter. This file
/// lists the candidates; common/tune searches among them and remembers the winner.

#include <string>
#include <utility>

#include "candidate.cuh"
#include "common/core/launch.cuh"
#include "common/tile/register_tile.cuh"
#include "common/tile/tile_order.hpp"
#include "kernel.hpp"

namespace ladder::autotuning {
namespace {

/// A Config holds the compile-time parameters of one candidate.
struct Config {
  TileSizes sizes;
  int stages;
  int blocks_per_sm;  ///< The compiler limits a thread's registers so that this many blocks fit.
};

// clang-format off
constexpr Config candidates[] = {
  //  block          warp     thread   stages  blocks an SM
  {{128, 128,  8,   64,  64,  16,  8},   2,     2},
  {{128, 128,  8,   64,  64,   8, 16},   2,     2},
  {{128, 256,  8,   64,  64,   8, 16},   2,     1},
  {{128, 256,  8,   64,  64,  16,  8},   2,     1},
  {{256, 128,  8,   64,  64,  16,  8},   2,     1},
  {{256, 128,  8,   64,  64,   8, 16},   2,     1},
  {{128, 256,  8,   32, 128,   8, 16},   2,     1},
  {{128, 256, 16,   64,  64,   8, 16},   2,     1},
  {{128, 128,  8,   32,  64,   8,  8},   2,     2},
  {{128, 128,  8,   32,  64,   8,  8},   1,     2},
  {{ 64, 128, 16,   32,  64,   8,  8},   2,     2},
  {{128,  64, 16,   32,  64,   8,  8},   2,     2},
  {{ 64, 128,  8,   32,  64,   8,  8},   2,     3},
  {{ 64,  64, 16,   32,  32,   8,  4},   2,     4},
  {{ 32,  64, 32,   16,  32,   4,  4},   2,     4},
  {{ 32,  32, 32,   16,  32,   4,  4},   2,     8},
  {{ 64, 256,  8,   32,  64,   8,  8},   2,     2},
};
// clang-format on

template <Config config>
using TileOf = RegisterTile<config.sizes>;

template <int index>
__global__ void __launch_bounds__(TileOf<candidates[index]>::threads,
                                  candidates[index].blocks_per_sm) gemm_kernel(Gemm args) {
  using Tile = TileOf<candidates[index]>;
  constexpr int block_k = Tile::block_k;
  constexpr int stages = candidates[index].stages;
  auto& buffers = shared_memory<typename Tile::Stage[stages]>();
  const Position tile = tile_corner(args.c, Tile::block_m, Tile::block_n, blockIdx.x);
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
  auto fetched = fetch_next_tile(false);
  __syncthreads();
  auto next_fragments = Tile::load_fragments(buffers[stage], 0, own);

  typename Tile::Accumulator acc = {};
  const auto step = [&](bool whole) {
#pragma unroll
    for (int k = 0; k < block_k; ++k) {
      // The fragments are double-buffered too: those for the next k load while these multiply.
      const auto fragments = next_fragments;
      if (k == block_k - 1) {
        if (stages == 1) __syncthreads();  // The only stage is still being read.
        stage ^= stages - 1;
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
}

/// Returns the grid that candidate `index` needs for this call.
template <int index>
Grid grid_for(const Gemm& args) {
  using Tile = TileOf<candidates[index]>;
  return {tile_count(args.c, Tile::block_m, Tile::block_n), Tile::threads,
          candidates[index].stages * sizeof(typename Tile::Stage)};
}

template <int index>
Status launch_candidate(const Gemm& args, const Context& context) {
  if (const auto status = early_exit(args, context)) return *status;
  return launch<gemm_kernel<index>>(grid_for<index>(args), context, args);
}

/// Returns candidate `index` as a variant for the autotuner. It is ruled out if its sizes have a
/// flaw, and is then never compiled.
template <int index>
Variant<Gemm> describe(const Gemm& args) {
  constexpr Config config = candidates[index];
  const std::string name = name_of(config.sizes) + " stages=" + std::to_string(config.stages);
  if constexpr (config.sizes.flaw() != nullptr) {
    return {name, nullptr, config.sizes.flaw()};
  } else {
    return variant_of<gemm_kernel<index>>(name, grid_for<index>(args), launch_candidate<index>);
  }
}

}  // namespace

Status gemm(const Gemm& args, const Context& context) { return launch_candidate<0>(args, context); }

std::vector<Variant<Gemm>> variants(const Gemm& args) {
  return [&]<int... index>(std::integer_sequence<int, index...>) {
    return std::vector{describe<index>(args)..., sliced_variant(args)};
  }(std::make_integer_sequence<int, std::size(candidates)>{});
}

Tiling tiling() {
  const auto [sizes, stages, blocks_per_sm] = candidates[0];
  return {sizes.block_m, sizes.block_n, sizes.block_k, stages};
}

}  // namespace ladder::autotuning
