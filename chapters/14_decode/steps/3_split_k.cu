/// @file
/// Step 3: split-K in a cluster.
///
/// Two blocks take a strip twice as wide, and half of K each. They stream as many weights as
/// before, in half as many stages and with half as much of A. Then they add their partials.

#include "common/core/launch.cuh"
#include "common/ptx/tma.cuh"
#include "common/tile/pipeline.cuh"
#include "common/tile/split_k.cuh"
#include "common/tile/store_fragments.cuh"
#include "common/tile/tensor_map.hpp"
#include "common/tile/tile_order.hpp"
#include "common/tile/wgmma_tile.cuh"
#include "steps.hpp"

namespace ladder::decode::steps {
namespace {

constexpr int block_m = ptx::wgmma_m;
constexpr int block_n = 64;
constexpr int block_k = swizzle_cols;
constexpr int stages = 12;
constexpr int splits = 2;
constexpr int threads = ptx::warpgroup_size + warp_size;  // One consumer, and the producer's warp.

/// A stage holds one tile of A and one tile of B in shared memory.
struct Stage {
  SwizzledTile<fp16, block_m> a;
  SwizzledTile<fp16, block_n> b;
};

struct Shared {
  Stage stage[stages];
  Partials<block_n> partials[ptx::warpgroup_warps / splits];  // For the warps that own their rows.
  ptx::Barrier partials_arrived;
  Pipeline<stages> pipeline;
};

/// The kernel's parameters describe A and B by tensor maps, because TMA loads them.
struct Params {
  CUtensorMap a;
  CUtensorMap b;
  Matrix<fp16> c;
  int a_rows;   // The rows of A's box: `block_m`, or M if that is less.
  int k_tiles;  // The number of tiles in each split's part of K. Past its end, TMA gives zeros.
};

/// The producer is one thread, which starts the TMA loads for this split's part of K.
__device__ void produce(Shared& shared, const Params& params, Position tile, int split) {
  const int bytes = (params.a_rows + block_n) * swizzle_row_bytes;
  PipelineState state;
  for (int k_tile = 0; k_tile < params.k_tiles; ++k_tile, state.advance(stages)) {
    Stage& stage = shared.stage[state.stage];
    const int k = (split * params.k_tiles + k_tile) * block_k;
    ptx::Barrier& full = shared.pipeline.producer_acquire(state, bytes);
    ptx::cp_async_bulk_tensor_load(&stage.b, params.b, {tile.col, k}, full);
    ptx::cp_async_bulk_tensor_load(&stage.a, params.a, {tile.row, k}, full);
  }
}

/// The consumer multiplies 64 rows of A, whether or not TMA has filled them all. The others give
/// rows of `acc` that are never stored.
__device__ void consume(ptx::WgmmaAccumulator<block_n>& acc, Shared& shared, const Params& params) {
  PipelineState state;
  PipelineState previous;
  for (int k_tile = 0; k_tile < params.k_tiles; ++k_tile, state.advance(stages)) {
    Stage& stage = shared.stage[state.stage];
    shared.pipeline.consumer_wait(state);
    multiply_tile<block_n>(acc, stage.a.elements[0], stage.b.elements[0]);
    ptx::wgmma_wait_group<1>();
    if (k_tile > 0) shared.pipeline.consumer_release(previous);
    previous = state;
  }
  ptx::wgmma_wait_group<0>(acc);
}

__global__ void __launch_bounds__(threads, 1) gemm_kernel(const __grid_constant__ Params params) {
  auto& shared = shared_memory<Shared>();
  const Position tile = tile_corner(params.c, block_m, block_n, blockIdx.x / splits);
  const int split = ptx::cluster_ctarank();
  const int warp = ptx::warp_index();
  if (threadIdx.x == 0) {
    ptx::mbarrier_init(shared.partials_arrived, 1);
    ptx::mbarrier_arrive_expect_tx(shared.partials_arrived, sizeof(shared.partials));
  }
  shared.pipeline.init(ptx::warpgroup_warps);
  ptx::barrier_cluster_relaxed();  // No partials may be sent before the other block can count them.

  if (warp < ptx::warpgroup_warps) {
    ptx::WgmmaAccumulator<block_n> acc = {};
    consume(acc, shared, params);
    const bool owner = reduce_split_k<block_n>(acc, &shared.partials[warp / splits],
                                               shared.partials_arrived, splits, split, warp);
    if (owner) store_fragments(params.c.from(tile.row + warp * fragment_rows, tile.col), acc);
  } else if (ptx::elect_sync()) {
    produce(shared, params, tile, split);
  }
}

}  // namespace

Status split_k(const GemmNT<fp16>& args, const Context& context) {
  if (const auto status = early_exit(args, context)) return *status;
  const int a_rows = min(args.a.rows, block_m);
  TensorMaps maps;
  const Params params{maps.describe(args.a, a_rows), maps.describe(args.b, block_n), args.c, a_rows,
                      ceil_div(args.a.cols, splits * block_k)};
  if (!maps.status().ok()) return maps.status();
  const Grid grid{tile_count(args.c, block_m, block_n) * splits, threads, sizeof(Shared), splits};
  return launch<gemm_kernel>(grid, context, params);
}

}  // namespace ladder::decode::steps
