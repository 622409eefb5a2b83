/// @file
/// Find the bug. This warp-specialised kernel passes every test with a K of up to 192, and hangs a
/// GPU at any longer one. `Pipeline` is in common/tile/pipeline.cuh.

#include "chapters/12_warp_specialization/exercises/stages.cuh"

using namespace ladder;

struct Shared {
  Stage stage[stages];
  Pipeline<stages> pipeline;
};

__device__ void produce(Shared& shared, const Params& params, Position tile) {
  PipelineState state;
  for (int t = 0; t < params.k_tiles; ++t, state.advance(stages)) {
    auto& [a, b] = shared.stage[state.stage];
    ptx::Barrier& full = shared.pipeline.producer_acquire(state, sizeof a + sizeof b);
    ptx::cp_async_bulk_tensor_load(&a, params.a, {tile.row, t * block_k}, full);
    ptx::cp_async_bulk_tensor_load(&b, params.b, {tile.col, t * block_k}, full);
  }
}

__global__ void __launch_bounds__(threads) gemm_kernel(const __grid_constant__ Params params) {
  auto& shared = shared_memory<Shared>();
#if SKELETON
  shared.pipeline.init(threads / warp_size);
#else
  shared.pipeline.init(consumer_warps);  // The producer's warp never releases a stage.
#endif
  __syncthreads();

  const Position tile = tile_corner(params.c, block_m, block_n, blockIdx.x);
  if (ptx::warp_index() == consumer_warps) {
    if (ptx::elect_sync()) produce(shared, params, tile);
    return;
  }
  Accumulator acc = {};
  PipelineState state;
  for (int t = 0; t < params.k_tiles; ++t, state.advance(stages)) {
    shared.pipeline.consumer_wait(state);
    start_multiply(acc, shared.stage[state.stage]);
    ptx::wgmma_wait_group<0>(acc);
    shared.pipeline.consumer_release(state);
  }
  store_tile(params, tile, acc);
}

Status solve(const GemmNT<fp16>& args, const Context& context) {
  const std::int64_t blocks = tile_count(args.c, block_m, block_n);
  return describe_and_launch<gemm_kernel>({blocks, threads, sizeof(Shared)}, args, context);
}
