/// @file
/// Chapter 13: stay resident, share loads within a cluster, and hide the epilogue.
///
/// Chapter 12's block computed one tile and left, with the tensor cores idle while it started and
/// while it stored. This kernel is persistent: a block stays and takes tile after tile. Its
/// producer runs on into the next tile, and its consumers store the last one while they multiply.
/// Two blocks form a cluster and take tiles one above the other, so each fetches half of the
/// operand that they share, and multicasts it to both.
///
/// `mma_a` and `mma_b` are the MMA's A and B operands. They are the call's A and B, or with
/// `swap_ab` its B and A (see plan.hpp).

#include "common/core/dispatch.hpp"
#include "common/core/launch.cuh"
#include "common/ptx/griddepcontrol.cuh"
#include "common/tile/pipeline.cuh"
#include "common/tile/tensor_map.hpp"
#include "common/tile/tile_order.hpp"
#include "common/tile/wgmma_tile.cuh"
#include "epilogue.cuh"
#include "kernel.hpp"

namespace ladder::persistent_clusters {
namespace {

constexpr int consumers = block_m / ptx::wgmma_m;
constexpr int threads = (consumers + 1) * ptx::warpgroup_size;
constexpr int producer_registers = 40;
constexpr int consumer_registers = 232;
static_assert(ptx::registers_suffice(producer_registers, consumers, consumer_registers));

/// Both blocks fill each stage and both release it, so every wait has the cluster's scope.
constexpr auto scope = ptx::Scope::cluster;

/// Weights that are read only once are loaded with an evict-first hint up to this `block_n`, which
/// is as far as the hint measured faster.
constexpr int evict_first_max_block_n = 176;

template <typename T, int block_n>
struct Shared {
  static constexpr int stages = stage_count(block_n);
  struct Stage {
    SwizzledTile<T, block_m> mma_a;
    SwizzledTile<T, block_n> mma_b;
  };

  Stage stage[stages];
  Staging<T> staging[consumers];
  Pipeline<stages> pipeline;
  static_assert(sizeof(staging) == epilogue_bytes);
};

template <typename T>
struct Params {
  CUtensorMap mma_a;
  CUtensorMap mma_b;
  Output<T> c;
  TileScheduler scheduler;  // The order of the cluster tiles, `cluster * block_m` by `block_n`.
  int k_tiles;
  bool evict_first;  // Whether to load `mma_a` with the evict-first hint.
};

/// Calls `work` with the corner of each tile that the scheduler gives this block. A cluster's lower
/// tile may lie wholly outside C. Its block still runs it, because the other block needs its loads.
template <int block_n, typename Work>
__device__ void for_each_tile(const TileScheduler& scheduler, const Work& work) {
  for (int index = blockIdx.x / cluster; index < scheduler.count(); index += gridDim.x / cluster) {
    const auto [row, col] = scheduler[index];
    work(Position{(row * cluster + ptx::cluster_ctarank()) * block_m, col * block_n});
  }
}

/// The producer, a single thread, fills the pipeline. For each stage it loads this block's tile of
/// `mma_a`, and multicasts one half of the tile of `mma_b` to both blocks of the cluster.
template <typename T, int block_n>
__device__ void produce(Shared<T, block_n>& shared, const Params<T>& params) {
  const unsigned multicast_row = ptx::cluster_ctarank() * (block_n / cluster);
  PipelineState state;
  bool backwards = false;
  ptx::griddepcontrol_wait_and_launch_dependents();
  for_each_tile<block_n>(params.scheduler, [&](Position tile) {
    const int mma_b_row = static_cast<int>(tile.col + multicast_row);
    for (int k_tile = 0; k_tile < params.k_tiles; ++k_tile, state.advance(shared.stages)) {
      auto& stage = shared.stage[state.stage];
      const int k = (backwards ? params.k_tiles - 1 - k_tile : k_tile) * block_k;
      ptx::Barrier& full = shared.pipeline.producer_acquire(state, sizeof(stage), scope);
      if (params.evict_first) {
        ptx::cp_async_bulk_tensor_load(&stage.mma_a, params.mma_a, {tile.row, k}, full,
                                       ptx::createpolicy_evict_first());
      } else {
        ptx::cp_async_bulk_tensor_load(&stage.mma_a, params.mma_a, {tile.row, k}, full);
      }
      ptx::cp_async_bulk_tensor_multicast(stage.mma_b.elements[multicast_row], params.mma_b,
                                          {mma_b_row, k}, full, cluster);
    }
    backwards = !backwards;  // The next tile starts at the end of K that this one left in L2.
  });
  // This block must not exit while the other block's consumers still arrive at its barriers.
  shared.pipeline.producer_tail(state);
}

/// A consumer, one warpgroup, computes 64 rows of each tile. It stores each finished tile during
/// the mainloop of the next, one subtile for each K tile.
template <typename T, int block_n, bool swap_ab>
__device__ void consume(Shared<T, block_n>& shared, const Params<T>& params, int warpgroup) {
  const int own_row = warpgroup * ptx::wgmma_m;
  ptx::WgmmaAccumulator<block_n> acc = {};  // Left undefined, CUDA 12.8 serializes the wgmmas.
  FinishedTile<T, block_n, swap_ab> finished;
  const auto store_subtile = [&] {
    finished.store_next_subtile(shared.staging[warpgroup], params.c, warpgroup);
  };

  PipelineState state;
  for_each_tile<block_n>(params.scheduler, [&](Position tile) {
    PipelineState previous;
    for (int k_tile = 0; k_tile < params.k_tiles; ++k_tile, state.advance(shared.stages)) {
      auto& stage = shared.stage[state.stage];
      shared.pipeline.consumer_wait(state, scope);
      multiply_tile<block_n>(acc, stage.mma_a.elements[own_row], stage.mma_b.elements[0],
                             k_tile > 0);
      ptx::wgmma_wait_group<1>();
      if (k_tile > 0) shared.pipeline.consumer_release_cluster(previous, cluster);
      previous = state;
      if (!finished.stored()) store_subtile();  // The tensor cores are busy meanwhile.
    }
    while (!finished.stored()) store_subtile();  // Subtiles are left only when K is short.
    ptx::wgmma_wait_group<0>(acc);
    shared.pipeline.consumer_release_cluster(previous, cluster);
    finished.take(acc, {tile.row + own_row, tile.col});
  });
  while (!finished.stored()) store_subtile();  // No mainloop follows to hide the last tile's store.
  ptx::cp_async_bulk_wait_group_read<0>();  // Shared memory must outlive the stores that read it.
}

template <typename T, int block_n, bool swap_ab>
__global__ void __launch_bounds__(threads, 1)
    gemm_kernel(const __grid_constant__ Params<T> params) {
  auto& shared = ptx::keep_address(shared_memory<Shared<T, block_n>>());
  const int warpgroup = ptx::warpgroup_index();
  const bool producer = ptx::warp_index() == consumers * ptx::warpgroup_warps && ptx::elect_sync();

  if (producer) {
    ptx::prefetch_tensormap(params.mma_a);
    ptx::prefetch_tensormap(params.mma_b);
    ptx::prefetch_tensormap(params.c.map);
  }
  // Both producers write to a stage, so every consumer warp of the cluster must release it.
  shared.pipeline.init(cluster * consumers * ptx::warpgroup_warps);
  ptx::barrier_cluster_relaxed();  // No multicast may start before both blocks' barriers exist.

  if (warpgroup == consumers) {
    ptx::setmaxnreg_dec<producer_registers>();
    if (producer) produce(shared, params);
  } else {
    ptx::setmaxnreg_inc<consumer_registers>();
    ptx::griddepcontrol_wait_and_launch_dependents();
    consume<T, block_n, swap_ab>(shared, params, warpgroup);
  }
}

template <typename T, int block_n, bool swap_ab>
Status launch_tiles(const GemmNT<T>& args, const Context& context) {
  const Matrix<const T>& mma_a = swap_ab ? args.b : args.a;
  const Matrix<const T>& mma_b = swap_ab ? args.a : args.b;
  const TileScheduler scheduler{ceil_div(mma_a.rows, cluster * block_m),
                                ceil_div(mma_b.rows, block_n), group_m};
  TensorMaps maps;
  const Params<T> params{maps.describe(mma_a, block_m),
                         maps.describe(mma_b, block_n / cluster),
                         {maps.describe(args.c, box_rows), args.c},
                         scheduler,
                         ceil_div(args.a.cols, block_k),
                         scheduler.cols == 1 && block_n <= evict_first_max_block_n};
  if (!maps.status().ok()) return maps.status();

  // Launch the fewest clusters that finish in as many waves as a full GPU would need.
  const int waves = ceil_div(scheduler.count(), current_device().sm_count / cluster);
  const Grid grid{std::int64_t{ceil_div(scheduler.count(), waves)} * cluster, threads,
                  sizeof(Shared<T, block_n>), cluster, context.pdl};
  return launch<gemm_kernel<T, block_n, swap_ab>>(grid, context, params);
}

}  // namespace

template <typename T>
Status run(const Plan& plan, const GemmNT<T>& args, const Context& context) {
  if (const auto status = early_exit(args, context)) return *status;
  if (!plan.swap_ab) {
    return with_block_n<max_block_n, block_n_step, max_block_n>(
        plan.block_n, [&](auto block_n) { return launch_tiles<T, block_n, false>(args, context); });
  }
  return with_block_n<min_block_n, block_n_step, max_block_n>(
      plan.block_n, [&](auto block_n) { return launch_tiles<T, block_n, true>(args, context); });
}

template Status run(const Plan&, const GemmNT<fp16>&, const Context&);
template Status run(const Plan&, const GemmNT<bf16>&, const Context&);

}  // namespace ladder::persistent_clusters
