/// @file
/// Let a cluster of two blocks share its loads of B.
///
/// The two take tiles one above the other, so they need the same rows of B. B's tensor map has
/// boxes of half a tile: each producer is to fetch one half, for both blocks. A stage may then be
/// refilled only when the consumers of both have released it. See common/ptx/cluster.cuh,
/// common/ptx/tma.cuh and common/tile/pipeline.cuh. A GPU needs `scope` at each wait, though the
/// grader cannot tell if it is missing.

#include "chapters/12_warp_specialization/exercises/stages.cuh"

using namespace ladder;

constexpr int cluster = 2;
constexpr int half_n = block_n / cluster;
constexpr auto scope = ptx::Scope::cluster;

struct Shared {
  Stage stage[stages];
  Pipeline<stages> pipeline;
};

/// Every thread calls this first.
__device__ void set_up(Pipeline<stages>& pipeline) {
#if SKELETON
  // TODO: Initialise the pipeline, and wait until the other block has done so too.
#else
  pipeline.init(cluster * consumer_warps);
  ptx::barrier_cluster_relaxed();
#endif
}

__device__ void produce(Shared& shared, const Params& params, Position tile) {
#if SKELETON
  // TODO: For each tile along K, load this block's A, and multicast its half of B.
#else
  const int half = ptx::cluster_ctarank() * half_n;
  PipelineState state;
  for (int t = 0; t < params.k_tiles; ++t, state.advance(stages)) {
    Stage& stage = shared.stage[state.stage];
    ptx::Barrier& full = shared.pipeline.producer_acquire(state, sizeof(Stage), scope);
    ptx::cp_async_bulk_tensor_load(&stage.a, params.a, {tile.row, t * block_k}, full);
    ptx::cp_async_bulk_tensor_multicast(stage.b.elements[half], params.b,
                                        {tile.col + half, t * block_k}, full, cluster);
  }
  shared.pipeline.producer_tail(state);  // The other block's releases need this one to be there.
#endif
}

__device__ void consume(Shared& shared, const Params& params, Position tile) {
  Accumulator acc = {};
  PipelineState state;
  for (int t = 0; t < params.k_tiles; ++t, state.advance(stages)) {
    shared.pipeline.consumer_wait(state, scope);
    start_multiply(acc, shared.stage[state.stage]);
    ptx::wgmma_wait_group<0>(acc);
#if SKELETON
    // TODO: Release the stage.
#else
    shared.pipeline.consumer_release_cluster(state, cluster);
#endif
  }
  store_tile(params, tile, acc);
}

__global__ void __launch_bounds__(threads) gemm_kernel(const __grid_constant__ Params params) {
  auto& shared = shared_memory<Shared>();
  Position tile = tile_corner(params.c, cluster * block_m, block_n, blockIdx.x / cluster);
  tile.row += ptx::cluster_ctarank() * block_m;
  set_up(shared.pipeline);

  if (ptx::warp_index() < consumer_warps) {
    consume(shared, params, tile);
  } else if (ptx::elect_sync()) {
    produce(shared, params, tile);
  }
}

Status solve(const GemmNT<fp16>& args, const Context& context) {
  const std::int64_t clusters = tile_count(args.c, cluster * block_m, block_n);
  const Grid grid{clusters * cluster, threads, sizeof(Shared), cluster};
  return describe_and_launch<gemm_kernel>(grid, args, context, half_n);
}
