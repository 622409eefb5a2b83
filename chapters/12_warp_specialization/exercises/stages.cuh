/// @file
/// The tiles and the parameters that the exercises of chapters 12 and 13 share.
#pragma once

#include "common/core/launch.cuh"
#include "common/ptx/tma.cuh"
#include "common/tile/pipeline.cuh"
#include "common/tile/store_fragments.cuh"
#include "common/tile/tensor_map.hpp"
#include "common/tile/tile_order.hpp"
#include "common/tile/wgmma_tile.cuh"

namespace ladder {

constexpr int block_m = 128;
constexpr int block_n = 128;
constexpr int block_k = swizzle_cols;
constexpr int stages = 3;

/// A block is two consumer warpgroups, each with 64 rows of the tile, and then one producer warp.
constexpr int consumer_warps = block_m / fragment_rows;
constexpr int threads = (consumer_warps + 1) * warp_size;

struct Stage {
  SwizzledTile<fp16, block_m> a;
  SwizzledTile<fp16, block_n> b;
};

struct Params {
  CUtensorMap a;
  CUtensorMap b;
  Matrix<fp16> c;
  int k_tiles;  ///< The number of tiles along K.
};

using Accumulator = ptx::WgmmaAccumulator<block_n>;

/// Starts this warpgroup's wgmmas on a stage, as one group, and does not wait for them.
__device__ inline void start_multiply(Accumulator& acc, const Stage& stage) {
  const int row = ptx::warpgroup_index() * ptx::wgmma_m;
  multiply_tile<block_n>(acc, stage.a.elements[row], stage.b.elements[0]);
}

/// Writes this warp's 16 rows of the tile of C that has this corner.
__device__ inline void store_tile(const Params& params, Position tile, const Accumulator& acc) {
  store_fragments(params.c.from(tile.row + threadIdx.x / warp_size * fragment_rows, tile.col), acc);
}

/// Describes the operands, with boxes of `b_rows` rows for B, and launches the kernel.
template <auto kernel>
Status describe_and_launch(const Grid& grid, const GemmNT<fp16>& args, const Context& context,
                           int b_rows = block_n) {
  TensorMaps maps;
  const Params params{maps.describe(args.a, block_m), maps.describe(args.b, b_rows), args.c,
                      ceil_div(args.a.cols, block_k)};
  if (!maps.status().ok()) return maps.status();
  return launch<kernel>(grid, context, params);
}

}  // namespace ladder
