/// @file
/// Step 2: the tiles that run together form a square.
///
/// Only the order of the tiles has changed. A square of C needs fewer rows of A and B than a wide
/// band does, so more of the loads find their bytes in L2.

#include "common/core/launch.cuh"
#include "common/ptx/tma.cuh"
#include "common/tile/pipeline.cuh"
#include "common/tile/store_fragments.cuh"
#include "common/tile/tensor_map.hpp"
#include "common/tile/tile_order.hpp"
#include "common/tile/wgmma_tile.cuh"
#include "steps.hpp"

namespace ladder::persistent_clusters::steps {
namespace {

constexpr int block_m = 128;
constexpr int block_n = 256;
constexpr int block_k = swizzle_cols;
constexpr int stages = 4;
constexpr int group_m = 16;  // The scheduler walks C in groups of this many rows of tiles.
constexpr int consumers = block_m / ptx::wgmma_m;
constexpr int threads = (consumers + 1) * ptx::warpgroup_size;
constexpr int producer_registers = 40;
constexpr int consumer_registers = 232;
static_assert(ptx::registers_suffice(producer_registers, consumers, consumer_registers));

/// A stage holds one tile of A and one tile of B in shared memory.
struct Stage {
  SwizzledTile<fp16, block_m> a;
  SwizzledTile<fp16, block_n> b;
};

struct Shared {
  Stage stage[stages];
  Pipeline<stages> pipeline;
};

/// The kernel's parameters describe A and B by tensor maps, because TMA loads them.
struct Params {
  CUtensorMap a;
  CUtensorMap b;
  Matrix<fp16> c;
  TileScheduler tiles;
  int k_tiles;  // The number of tiles along K.
};

/// Calls `work` with the corner of each of this block's tiles.
template <typename Work>
__device__ void for_each_tile(const Params& params, const Work& work) {
  for (int index = blockIdx.x; index < params.tiles.count(); index += gridDim.x) {
    const auto [row, col] = params.tiles[index];
    work(Position{row * block_m, col * block_n});
  }
}

/// The producer is one thread, which starts the TMA loads for all of the block's tiles.
__device__ void produce(Shared& shared, const Params& params) {
  PipelineState state;
  for_each_tile(params, [&](Position tile) {
    for (int k_tile = 0; k_tile < params.k_tiles; ++k_tile, state.advance(stages)) {
      Stage& stage = shared.stage[state.stage];
      const int k = k_tile * block_k;
      ptx::Barrier& full = shared.pipeline.producer_acquire(state, sizeof(Stage));
      ptx::cp_async_bulk_tensor_load(&stage.a, params.a, {tile.row, k}, full);
      ptx::cp_async_bulk_tensor_load(&stage.b, params.b, {tile.col, k}, full);
    }
  });
}

/// A consumer is one warpgroup, which computes and stores 64 rows of each tile.
__device__ void consume(Shared& shared, const Params& params, int warpgroup) {
  const int warp = threadIdx.x / warp_size;
  ptx::WgmmaAccumulator<block_n> acc = {};
  PipelineState state;
  for_each_tile(params, [&](Position tile) {
    PipelineState previous;
    for (int k_tile = 0; k_tile < params.k_tiles; ++k_tile, state.advance(stages)) {
      Stage& stage = shared.stage[state.stage];
      shared.pipeline.consumer_wait(state);
      multiply_tile<block_n>(acc, stage.a.elements[warpgroup * ptx::wgmma_m], stage.b.elements[0],
                             k_tile > 0);
      ptx::wgmma_wait_group<1>();
      if (k_tile > 0) shared.pipeline.consumer_release(previous);
      previous = state;
    }
    ptx::wgmma_wait_group<0>(acc);
    shared.pipeline.consumer_release(previous);  // The next tile needs this stage too.
    store_fragments(params.c.from(tile.row + warp * fragment_rows, tile.col), acc);
  });
}

__global__ void __launch_bounds__(threads, 1) gemm_kernel(const __grid_constant__ Params params) {
  auto& shared = shared_memory<Shared>();
  const int warpgroup = ptx::warpgroup_index();

  shared.pipeline.init(consumers * ptx::warpgroup_warps);
  __syncthreads();

  if (warpgroup == consumers) {
    ptx::setmaxnreg_dec<producer_registers>();
    if (threadIdx.x % ptx::warpgroup_size < warp_size && ptx::elect_sync()) produce(shared, params);
  } else {
    ptx::setmaxnreg_inc<consumer_registers>();
    consume(shared, params, warpgroup);
  }
}

}  // namespace

Status tile_order(const GemmNT<fp16>& args, const Context& context) {
  if (const auto status = early_exit(args, context)) return *status;
  const TileScheduler tiles(ceil_div(args.c.rows, block_m), ceil_div(args.c.cols, block_n),
                            group_m);
  TensorMaps maps;
  const Params params{maps.describe(args.a, block_m), maps.describe(args.b, block_n), args.c, tiles,
                      ceil_div(args.a.cols, block_k)};
  if (!maps.status().ok()) return maps.status();
  const Grid grid{min(tiles.count(), current_device().sm_count), threads, sizeof(Shared)};
  return launch<gemm_kernel>(grid, context, params);
}

}  // namespace ladder::persistent_clusters::steps
