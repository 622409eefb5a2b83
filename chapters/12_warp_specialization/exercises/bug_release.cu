/// @file
/// Find the bug. This warp-specialised kernel is right on a GPU while K is at most 192. With a
/// longer K some elements are wrong, and the GPU does not say why.

#include "chapters/12_warp_specialization/exercises/stages.cuh"

using namespace ladder;

struct Shared {
  Stage stage[stages];
  Pipeline<stages> pipeline;
};

__global__ void __launch_bounds__(threads) gemm_kernel(const __grid_constant__ Params params) {
  auto& [stage, pipeline] = shared_memory<Shared>();
  const Position tile = tile_corner(params.c, block_m, block_n, blockIdx.x);
  pipeline.init(consumer_warps);
  __syncthreads();

  PipelineState state;
  if (ptx::warp_index() < consumer_warps) {
    Accumulator acc = {};
#if !SKELETON
    PipelineState previous;
#endif
    for (int t = 0; t < params.k_tiles; ++t, state.advance(stages)) {
      pipeline.consumer_wait(state);
      start_multiply(acc, stage[state.stage]);
      ptx::wgmma_wait_group<1>();
#if SKELETON
      pipeline.consumer_release(state);
#else
      if (t > 0) pipeline.consumer_release(previous);  // This stage's wgmmas are still running.
      previous = state;
#endif
    }
    ptx::wgmma_wait_group<0>(acc);
    store_tile(params, tile, acc);
  } else if (ptx::elect_sync()) {
    for (int k = 0; k < params.k_tiles * block_k; k += block_k, state.advance(stages)) {
      ptx::Barrier& full = pipeline.producer_acquire(state, sizeof(Stage));
      ptx::cp_async_bulk_tensor_load(&stage[state.stage].a, params.a, {tile.row, k}, full);
      ptx::cp_async_bulk_tensor_load(&stage[state.stage].b, params.b, {tile.col, k}, full);
    }
  }
}

Status solve(const GemmNT<fp16>& args, const Context& context) {
  return describe_and_launch<gemm_kernel>(
      {tile_count(args.c, block_m, block_n), threads, sizeof(Shared)}, args, context);
}
