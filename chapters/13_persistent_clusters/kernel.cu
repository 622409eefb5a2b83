/// @file
/// Chapter 13: stay resident, share loads within a cluster, and hide the epilogue.
///
/// Chapter 12's block computed one tile and left, with the tensor cores idle while it started and
/// while it stored. Here a block stays and takes tile after tile: its producer runs on into the
/// next tile, and its consumers store the last one while they multiply. Two blocks form a cluster
/// and take tiles one above the other, so each fetches half of the operand that they share.
///
/// The left operand is A and the right is B, unless the plan swaps them (see plan.hpp).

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

constexpr int consumers = height / ptx::wgmma_m;
constexpr int threads = (consumers + 1) * ptx::warpgroup_size;
constexpr int producer_registers = 40;
constexpr int consumer_registers = 232;
constexpr int band = 8;               // 64 clusters then work on a square of C, 2048 on a side.
constexpr int streaming_width = 176;  // Up to here, an evict-first hint on weights measured faster.

template <typename T, int width>
struct Shared {
  static constexpr int stages = stage_count(width);
  struct Stage {
    SwizzledTile<T, height> left;
    SwizzledTile<T, width> right;
  };

  Stage stage[stages];
  Staging<T> staging[consumers];
  Pipeline<stages> pipeline;
  static_assert(sizeof(staging) == epilogue_bytes);
};

template <typename T>
struct Params {
  CUtensorMap left;
  CUtensorMap right;
  Output<T> c;
  TileScheduler order;  // Of the clusters' tiles, each `cluster * height` by `width`.
  int k_tiles;
  bool left_is_read_once;
};

/// Calls `work` with the corner of each tile that falls to this block. A cluster's lower tile may
/// lie wholly outside C; its block goes through the motions, because the other needs its loads.
template <int width, typename Work>
__device__ void for_each_tile(const TileScheduler& order, const Work& work) {
  for (int index = blockIdx.x / cluster; index < order.count(); index += gridDim.x / cluster) {
    const auto [row, col] = order[index];
    work(Position{(row * cluster + ptx::cluster_ctarank()) * height, col * width});
  }
}

/// One thread. It loads its own left tile, and half of the right tile for both blocks.
template <typename T, int width>
__device__ void produce(Shared<T, width>& shared, const Params<T>& params) {
  const unsigned half = ptx::cluster_ctarank() * (width / cluster);
  PipelineState state;
  bool backwards = false;
  ptx::griddepcontrol_wait();
  for_each_tile<width>(params.order, [&](Position tile) {
    const int right_row = static_cast<int>(tile.col + half);
    for (int k_tile = 0; k_tile < params.k_tiles; ++k_tile, state.advance(shared.stages)) {
      auto& stage = shared.stage[state.stage];
      const int k = (backwards ? params.k_tiles - 1 - k_tile : k_tile) * block_k;
      ptx::Barrier& full = shared.pipeline.producer_acquire(state, sizeof(stage));
      if (params.left_is_read_once) {
        ptx::cp_async_bulk_tensor_load(&stage.left, params.left, {tile.row, k}, full,
                                       ptx::createpolicy_evict_first());
      } else {
        ptx::cp_async_bulk_tensor_load(&stage.left, params.left, {tile.row, k}, full);
      }
      ptx::cp_async_bulk_tensor_multicast(stage.right.elements[half], params.right, {right_row, k},
                                          full, cluster);
    }
    backwards = !backwards;  // The next tile starts with what this one left in L2.
  });
  shared.pipeline.producer_tail(
      state);  // The other block's consumers still arrive at this block's barriers.
}

/// One warpgroup, for 64 rows of each tile.
template <typename T, int width, bool swapped>
__device__ void consume(Shared<T, width>& shared, const Params<T>& params, int warpgroup) {
  const int own_row = warpgroup * ptx::wgmma_m;
  ptx::WgmmaAccumulator<width> acc;
  FinishedTile<T, width, swapped> finished;
  const auto send_chunk = [&] {
    finished.send_next_chunk(shared.staging[warpgroup], params.c, warpgroup);
  };

  PipelineState state;
  for_each_tile<width>(params.order, [&](Position tile) {
    PipelineState previous;
    for (int k_tile = 0; k_tile < params.k_tiles; ++k_tile, state.advance(shared.stages)) {
      auto& stage = shared.stage[state.stage];
      shared.pipeline.consumer_wait(state);
      multiply_tile<width>(acc, stage.left.elements[own_row], stage.right.elements[0], k_tile > 0);
      ptx::wgmma_wait_group<1>();
      if (k_tile > 0) shared.pipeline.consumer_release_cluster(previous, cluster);
      previous = state;
      if (!finished.sent()) send_chunk();  // While the tensor cores are busy.
    }
    while (!finished.sent()) send_chunk();  // Only when K is short.
    ptx::wgmma_wait_group<0>(acc);
    shared.pipeline.consumer_release_cluster(previous, cluster);
    finished.take(acc, {tile.row + own_row, tile.col});
  });
  while (!finished.sent()) send_chunk();
  ptx::cp_async_bulk_wait_group_read<0>();  // Shared memory must outlive the stores that read it.
}

template <typename T, int width, bool swapped>
__global__ void __launch_bounds__(threads, 1)
    gemm_kernel(const __grid_constant__ Params<T> params) {
  auto& shared = ptx::keep_address(shared_memory<Shared<T, width>>());
  const int warpgroup = ptx::warpgroup_index();
  const bool producer = ptx::warp_index() == consumers * ptx::warpgroup_warps && ptx::elect_sync();

  if (producer) {
    ptx::prefetch_tensormap(params.left);
    ptx::prefetch_tensormap(params.right);
    ptx::prefetch_tensormap(params.c.map);
  }
  shared.pipeline.init(cluster * consumers * ptx::warpgroup_warps);
  ptx::barrier_cluster_relaxed();
  ptx::griddepcontrol_launch_dependents();

  if (warpgroup == consumers) {
    ptx::setmaxnreg_dec<producer_registers>();
    if (producer) produce(shared, params);
  } else {
    ptx::setmaxnreg_inc<consumer_registers>();
    consume<T, width, swapped>(shared, params, warpgroup);
  }
}

template <typename T, int width, bool swapped>
Status launch_tiles(const GemmNT<T>& args, const Context& context) {
  const Matrix<const T>& left = swapped ? args.b : args.a;
  const Matrix<const T>& right = swapped ? args.a : args.b;
  const TileScheduler order{ceil_div(left.rows, cluster * height), ceil_div(right.rows, width),
                            band};
  TensorMaps maps;
  const Params<T> params{maps.describe(left, height),
                         maps.describe(right, width / cluster),
                         {maps.describe(args.c, slab_rows), args.c},
                         order,
                         ceil_div(args.a.cols, block_k),
                         order.cols == 1 && width <= streaming_width};
  if (!maps.status().ok()) return maps.status();

  // The fewest clusters that need no more waves than all of them would.
  const int waves = ceil_div(order.count(), current_device().sm_count / cluster);
  const Grid grid{std::int64_t{ceil_div(order.count(), waves)} * cluster, threads,
                  sizeof(Shared<T, width>), cluster, context.pdl};
  return launch<gemm_kernel<T, width, swapped>>(grid, context, params);
}

}  // namespace

template <typename T>
Status run(const Plan& plan, const GemmNT<T>& args, const Context& context) {
  if (const auto status = early_exit(args, context)) return *status;
  if (!plan.swapped) {
    return with_block_n<max_width, width_step, max_width>(
        plan.width, [&](auto width) { return launch_tiles<T, width, false>(args, context); });
  }
  return with_block_n<min_width, width_step, max_width>(
      plan.width, [&](auto width) { return launch_tiles<T, width, true>(args, context); });
}

template Status run(const Plan&, const GemmNT<fp16>&, const Context&);
template Status run(const Plan&, const GemmNT<bf16>&, const Context&);

}  // namespace ladder::persistent_clusters
