/// @file
/// Write both sides of a warp-specialised pipeline, from bare mbarriers.
///
/// One producer thread fills the stages, and eight consumer warps multiply them. They never meet at
/// a block barrier again after the first. The header below has `Stage`, `Params` and the sizes,
/// `start_multiply(acc, stage)` and `store_tile`. The wrappers are in common/ptx/mbarrier.cuh,
/// tma.cuh and wgmma.cuh.

#include "chapters/12_warp_specialization/exercises/stages.cuh"

using namespace ladder;

struct Shared {
  Stage stage[stages];
  ptx::Barrier full[stages];   // A phase ends when the stage's bytes have landed.
  ptx::Barrier empty[stages];  // A phase ends when every consumer warp is done with the stage.
};

/// One thread runs this before the others start.
__device__ void init_barriers(Shared& shared) {
#if SKELETON
  // TODO: Give each barrier its count of arrivals.
#else
  for (ptx::Barrier& full : shared.full) ptx::mbarrier_init(full, 1);
  for (ptx::Barrier& empty : shared.empty) ptx::mbarrier_init(empty, consumer_warps);
#endif
}

/// One thread runs this. Tile t of A is the box at {tile.row, t * block_k}, and of B the box at
/// {tile.col, t * block_k}.
__device__ void produce(Shared& shared, const Params& params, Position tile) {
#if SKELETON
  // TODO: Load each of the params.k_tiles tiles, as soon as its stage is empty.
#else
  for (int t = 0; t < params.k_tiles; ++t) {
    const int s = t % stages;
    ptx::mbarrier_wait_parity(shared.empty[s], (t / stages % 2) ^ 1);
    ptx::Barrier& full = shared.full[s];
    ptx::mbarrier_arrive_expect_tx(full, sizeof(Stage));
    ptx::cp_async_bulk_tensor_load(&shared.stage[s].a, params.a, {tile.row, t * block_k}, full);
    ptx::cp_async_bulk_tensor_load(&shared.stage[s].b, params.b, {tile.col, t * block_k}, full);
  }
#endif
}

/// Every thread of the consumer warps runs this. When it returns, `acc` must be complete.
__device__ void consume(Accumulator& acc, Shared& shared, int k_tiles) {
#if SKELETON
  // TODO: Multiply each tile once its stage is full, and release the stage once it has been read.
#else
  for (int t = 0; t < k_tiles; ++t) {
    ptx::mbarrier_wait_parity(shared.full[t % stages], t / stages % 2);
    start_multiply(acc, shared.stage[t % stages]);
    ptx::wgmma_wait_group<1>();  // The tile before this one has now been read.
    if (t > 0 && threadIdx.x % warp_size == 0) ptx::mbarrier_arrive(shared.empty[(t - 1) % stages]);
  }
  ptx::wgmma_wait_group<0>(acc);
#endif
}

__global__ void __launch_bounds__(threads) gemm_kernel(const __grid_constant__ Params params) {
  auto& shared = shared_memory<Shared>();
  const Position tile = tile_corner(params.c, block_m, block_n, blockIdx.x);
  if (threadIdx.x == 0) init_barriers(shared);
  __syncthreads();

  if (ptx::warp_index() < consumer_warps) {
    Accumulator acc = {};
    consume(acc, shared, params.k_tiles);
    store_tile(params, tile, acc);
  } else if (ptx::elect_sync()) {
    produce(shared, params, tile);
  }
}

Status solve(const GemmNT<fp16>& args, const Context& context) {
  const Grid grid{tile_count(args.c, block_m, block_n), threads, sizeof(Shared)};
  return describe_and_launch<gemm_kernel>(grid, args, context);
}
