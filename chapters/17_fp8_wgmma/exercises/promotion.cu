/// @file
/// Write the consumer of a block-scaled FP8 GEMM on Hopper.
///
/// A stage is 128 values of k, which are those that share a scale. The producer is written, and the
/// block has one consumer warpgroup, for a 64×128 tile. `multiply_tile<block_n>(partial, a, b,
/// false)` starts partial = a · bᵀ on the `elements[0]` of two tiles. The scales are as in
/// "rescale".

#include "common/core/fp8.hpp"
#include "common/core/launch.cuh"
#include "common/ptx/tma.cuh"
#include "common/tile/pipeline.cuh"
#include "common/tile/store_fragments.cuh"
#include "common/tile/tensor_map.hpp"
#include "common/tile/tile_order.hpp"
#include "common/tile/wgmma_tile.cuh"

using namespace ladder;

constexpr int block_m = 64;
constexpr int block_n = scale_block;
constexpr int stages = 3;
constexpr int threads = ptx::warpgroup_size + warp_size;

struct Shared {
  SwizzledTile<e4m3, block_m> a[stages];
  SwizzledTile<e4m3, block_n> b[stages];
  Pipeline<stages> pipeline;
};

using Accumulator = ptx::WgmmaAccumulator<block_n>;

/// Computes this warp's 16 rows of the tile, whose top left in C is `corner`.
__device__ void consume(Accumulator& acc, Shared& shared, const ScaledGemm<e4m3>& args,
                        Position corner, int k_blocks) {
#if SKELETON
  // TODO: For each block of K: wait, multiply into a second accumulator, release, and promote.
#else
  const int upper = corner.row + fragment_position(threadIdx.x % warp_size, 0).row;
  const int last = args.c.rows - 1;
  Accumulator partial = {};
  PipelineState state;
  for (int k_block = 0; k_block < k_blocks; ++k_block, state.advance(stages)) {
    shared.pipeline.consumer_wait(state);
    multiply_tile<block_n>(partial, shared.a[state.stage].elements[0],
                           shared.b[state.stage].elements[0], false);
    // The scales are loaded while the tensor cores work.
    const float b_scale = args.b_scale(corner.col / scale_block, k_block);
    const float scale[2] = {args.a_scale(min(upper, last), k_block) * b_scale,
                            args.a_scale(min(upper + 8, last), k_block) * b_scale};
    ptx::wgmma_wait_group<0>(partial);
    shared.pipeline.consumer_release(state);
    for (int j = 0; j < block_n / 8; ++j) {
      for (int e = 0; e < 4; ++e) acc[j][e] += partial[j][e] * scale[e / 2];
    }
  }
#endif
}

__global__ void __launch_bounds__(threads)
    gemm_kernel(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b,
                ScaledGemm<e4m3> args) {
  auto& shared = shared_memory<Shared>();
  const Position tile = tile_corner(args.c, block_m, block_n, blockIdx.x);
  const int k_blocks = ceil_div(args.a.cols, scale_block);
  shared.pipeline.init(ptx::warpgroup_warps);
  __syncthreads();

  if (const int warp = ptx::warp_index(); warp < ptx::warpgroup_warps) {
    const Position corner{tile.row + warp * fragment_rows, tile.col};
    Accumulator acc = {};
    consume(acc, shared, args, corner, k_blocks);
    store_fragments(args.c.from(corner.row, corner.col), acc);
  } else if (ptx::elect_sync()) {
    PipelineState state;
    for (int k = 0; k < args.a.cols; k += scale_block, state.advance(stages)) {
      ptx::Barrier& full =
          shared.pipeline.producer_acquire(state, sizeof(shared.a[0]) + sizeof(shared.b[0]));
      ptx::cp_async_bulk_tensor_load(&shared.a[state.stage], a, {tile.row, k}, full);
      ptx::cp_async_bulk_tensor_load(&shared.b[state.stage], b, {tile.col, k}, full);
    }
  }
}

Status solve(const ScaledGemm<e4m3>& args, const Context& context) {
  TensorMaps maps;
  const CUtensorMap a = maps.describe(args.a, block_m);
  const CUtensorMap b = maps.describe(args.b, block_n);
  if (!maps.status().ok()) return maps.status();
  const Grid grid{tile_count(args.c, block_m, block_n), threads, sizeof(Shared)};
  return launch<gemm_kernel>(grid, context, a, b, args);
}
