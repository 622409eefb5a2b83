/// @file
/// Make a warp-specialised kernel persistent: one block for each SM, which takes tile after tile.
///
/// The pipeline must run on from one tile into the next, so that the producer loads while the
/// consumers store. `Pipeline` is in common/tile/pipeline.cuh, and the header below has the rest.
/// `tile_corner(params.c, block_m, block_n, index)` is the corner of tile number `index`.

#include "chapters/12_warp_specialization/exercises/stages.cuh"

using namespace ladder;

struct Shared {
  Stage stage[stages];
  Pipeline<stages> pipeline;
};

/// Loads all of K for one tile of C, and leaves `state` at the stage after the last.
__device__ void load_tile(Shared& shared, PipelineState& state, const Params& params,
                          Position tile) {
  for (int t = 0; t < params.k_tiles; ++t, state.advance(stages)) {
    Stage& stage = shared.stage[state.stage];
    ptx::Barrier& full = shared.pipeline.producer_acquire(state, sizeof(Stage));
    ptx::cp_async_bulk_tensor_load(&stage.a, params.a, {tile.row, t * block_k}, full);
    ptx::cp_async_bulk_tensor_load(&stage.b, params.b, {tile.col, t * block_k}, full);
  }
}

/// The producer thread loads each of this block's tiles, out of C's `tiles`.
__device__ void produce(Shared& shared, const Params& params, int tiles) {
#if SKELETON
  // TODO: Call load_tile for each of them.
#else
  PipelineState state;
  for (int index = blockIdx.x; index < tiles; index += gridDim.x) {
    load_tile(shared, state, params, tile_corner(params.c, block_m, block_n, index));
  }
#endif
}

/// The consumers compute and store the same tiles, in the same order.
__device__ void consume(Shared& shared, const Params& params, int tiles) {
#if SKELETON
  // TODO: For each of them, run chapter 12's mainloop with start_multiply, and then store_tile.
  // start_multiply always adds, so each tile needs an accumulator of zeros.
#else
  PipelineState state;
  for (int index = blockIdx.x; index < tiles; index += gridDim.x) {
    Accumulator acc = {};
    PipelineState previous;
    for (int t = 0; t < params.k_tiles; ++t, state.advance(stages)) {
      shared.pipeline.consumer_wait(state);
      start_multiply(acc, shared.stage[state.stage]);
      ptx::wgmma_wait_group<1>();
      if (t > 0) shared.pipeline.consumer_release(previous);
      previous = state;
    }
    ptx::wgmma_wait_group<0>(acc);
    shared.pipeline.consumer_release(previous);  // The next tile needs this stage too.
    store_tile(params, tile_corner(params.c, block_m, block_n, index), acc);
  }
#endif
}

__global__ void __launch_bounds__(threads) gemm_kernel(const __grid_constant__ Params params) {
  auto& shared = shared_memory<Shared>();
  const int tiles = tile_count(params.c, block_m, block_n);
  shared.pipeline.init(consumer_warps);
  __syncthreads();

  if (ptx::warp_index() < consumer_warps) {
    consume(shared, params, tiles);
  } else if (ptx::elect_sync()) {
    produce(shared, params, tiles);
  }
}

Status solve(const GemmNT<fp16>& args, const Context& context) {
  const int tiles = tile_count(args.c, block_m, block_n);
#if SKELETON
  const int blocks = tiles;  // TODO: The GPU has current_device().sm_count SMs.
#elif NAIVE
  const int blocks = 1;
#else
  const int blocks = min(tiles, current_device().sm_count);
#endif
  return describe_and_launch<gemm_kernel>({blocks, threads, sizeof(Shared)}, args, context);
}
