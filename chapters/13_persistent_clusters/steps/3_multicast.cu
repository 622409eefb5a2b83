/// @file
/// Step 3: two blocks form a cluster, and share their loads of B.
///
/// They take tiles one above the other, which need the same rows of B. Each producer fetches half
/// of those rows, and TMA delivers that half to both blocks.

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
constexpr int cluster = 2;
constexpr auto scope = ptx::Scope::cluster;  // Both blocks fill each stage, and both release it.
constexpr int group_m = 8;  // The scheduler's tiles are now the cluster's, 256 rows tall.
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
  for (int index = blockIdx.x / cluster; index < params.tiles.count();
       index += gridDim.x / cluster) {
    const auto [row, col] = params.tiles[index];
    work(Position{(row * cluster + ptx::cluster_ctarank()) * block_m, col * block_n});
  }
}

/// The producer is one thread, which starts the TMA loads for all of the block's tiles.
__device__ void produce(Shared& shared, const Params& params) {
  const int half = ptx::cluster_ctarank() * (block_n / cluster);  // Its first row in B's tile.
  PipelineState state;
  for_each_tile(params, [&](Position tile) {
    for (int k_tile = 0; k_tile < params.k_tiles; ++k_tile, state.advance(stages)) {
      Stage& stage = shared.stage[state.stage];
      const int k = k_tile * block_k;
      ptx::Barrier& full = shared.pipeline.producer_acquire(state, sizeof(Stage), scope);
      ptx::cp_async_bulk_tensor_load(&stage.a, params.a, {tile.row, k}, full);
      ptx::cp_async_bulk_tensor_multicast(stage.b.elements[half], params.b, {tile.col + half, k},
                                          full, cluster);
    }
  });
  shared.pipeline.producer_tail(state);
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
      shared.pipeline.consumer_wait(state, scope);
      multiply_tile<block_n>(acc, stage.a.elements[warpgroup * ptx::wgmma_m], stage.b.elements[0],
                             k_tile > 0);
      ptx::wgmma_wait_group<1>();
      if (k_tile > 0) shared.pipeline.consumer_release_cluster(previous, cluster);
      previous = state;
    }
    ptx::wgmma_wait_group<0>(acc);
    shared.pipeline.consumer_release_cluster(previous, cluster);
    store_fragments(params.c.from(tile.row + warp * fragment_rows, tile.col), acc);
  });
}

__global__ void __launch_bounds__(threads, 1) gemm_kernel(const __grid_constant__ Params params) {
  auto& shared = shared_memory<Shared>();
  const int warpgroup = ptx::warpgroup_index();

  shared.pipeline.init(cluster * consumers * ptx::warpgroup_warps);
  ptx::barrier_cluster_relaxed();  // No multicast may start before both blocks' barriers exist.

  if (warpgroup == consumers) {
    ptx::setmaxnreg_dec<producer_registers>();
    if (threadIdx.x % ptx::warpgroup_size < warp_size && ptx::elect_sync()) produce(shared, params);
  } else {
    ptx::setmaxnreg_inc<consumer_registers>();
    consume(shared, params, warpgroup);
  }
}

}  // namespace

Status multicast(const GemmNT<fp16>& args, const Context& context) {
  if (const auto status = early_exit(args, context)) return *status;
  const TileScheduler tiles(ceil_div(args.c.rows, cluster * block_m),
                            ceil_div(args.c.cols, block_n), group_m);
  TensorMaps maps;
  const Params params{maps.describe(args.a, block_m), maps.describe(args.b, block_n / cluster),
                      args.c, tiles, ceil_div(args.a.cols, block_k)};
  if (!maps.status().ok()) return maps.status();
  const int clusters = min(tiles.count(), current_device().sm_count / cluster);
  const Grid grid{std::int64_t{clusters} * cluster, threads, sizeof(Shared), cluster};
  return launch<gemm_kernel>(grid, context, params);
}

}  // namespace ladder::persistent_clusters::steps
