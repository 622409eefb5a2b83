/// @file
/// Chapter 17: block-scaled FP8 at Hopper's speed.
///
/// The persistent blocks and the pipeline are chapter 13's, and split-K is chapter 14's. What is
/// new is promotion: after each stage a consumer must wait for its partial accumulator and scale
/// it. Meanwhile the tensor cores need other work, which comes from a second partial accumulator
/// or from a third consumer.

#include <climits>

#include "common/core/dispatch.hpp"
#include "common/core/launch.cuh"
#include "common/tile/tensor_map.hpp"
#include "common/tune/ask_machine.cuh"
#include "consumer.cuh"
#include "kernel.hpp"
#include "producer.cuh"

namespace ladder::fp8_wgmma {
namespace {

/// The rows of C in each group of the tile scheduler. Its `group_m` is this, counted in tiles.
constexpr int group_rows = 1024;

template <typename Shared>
constexpr int threads = (Shared::consumers + 1) * ptx::warpgroup_size;

/// Stores the result of a block that takes only one tile, with the stages as scratch memory. If K
/// is split, the cluster's blocks first add up their split-K partials, as in chapter 14.
template <typename Shared, typename T>
__device__ void single_tile_epilogue(Shared& shared, const Params<T>& params, int split, int warp,
                                     Position corner, ptx::WgmmaAccumulator<Shared::block_n>& acc) {
  const int splits = params.plan.splits;
  auto* partials = reinterpret_cast<Partials<Shared::block_n>*>(ptx::keep_address(shared.stage)) +
                   (warp >> log2_up_to_4(splits)) * (splits > 1 ? splits - 1 : 1);
  ptx::barrier_cluster_relaxed();  // After this, no warp of the cluster reads a stage.
  if (reduce_split_k<Shared::block_n>(acc, partials, shared.partials_arrived, splits, split,
                                      warp)) {
    store_rows<Shared::block_n>(params.args.c.from(corner.row, corner.col), acc, partials);
  }
}

/// Runs a consumer warpgroup, which computes 64 rows of each of the block's tiles.
template <typename Shared, typename T>
__device__ void consume(Shared& shared, const Params<T>& params, int warp) {
  const Work work(params);
  Consumer<Shared> consumer{shared, warp, params.plan.multicast};
  ptx::WgmmaAccumulator<Shared::block_n> partial;
  consumer.wait_full(work.k_tiles > 0);
  consumer.issue(partial);
  for (int index = work.first_tile; index < params.scheduler.count(); index += params.clusters) {
    ptx::WgmmaAccumulator<Shared::block_n> acc = {};
    consumer.mainloop(acc, partial, work.k_tiles,
                      index + params.clusters < params.scheduler.count());
    const Position tile = Shared::tile_corner(params, index);
    const Position own{tile.row + warp * fragment_rows, tile.col};
    if (Shared::consumers == 2 && params.plan.splits > 1) {
      ptx::wgmma_wait_group<0>();
      single_tile_epilogue(shared, params, work.split, warp, own, acc);
      return;
    }
    epilogue<Shared>(params, own, acc, shared.staging[warp]);
  }
  ptx::wgmma_wait_group<0>(partial);
  ptx::cp_async_bulk_wait_group_read<0>();
}

/// Runs a consumer warpgroup for the block's only tile, which is multiplied in two parts along N.
template <typename Shared, typename T>
__device__ void consume_in_two_parts(Shared& shared, const Params<T>& params, const Work& work,
                                     int warp) {
  Consumer<Shared> consumer{shared, warp, params.plan.multicast};
  ptx::WgmmaAccumulator<Shared::block_n> acc = {};
  mainloop_in_two_parts(consumer, acc, work.k_tiles);
  const Position tile = Shared::tile_corner(params, work.first_tile);
  single_tile_epilogue(shared, params, 0, warp, {tile.row + warp * fragment_rows, tile.col}, acc);
}

/// Runs a consumer without promotion, for the lesson's experiment. As in chapter 12's mainloop, the
/// tensor cores accumulate all of K.
template <typename Shared, typename T>
__device__ void consume_unpromoted(Shared& shared, const Params<T>& params, const Work& work,
                                   int warp) {
  Consumer<Shared> consumer{shared, warp, params.plan.multicast};
  for (int index = work.first_tile; index < params.scheduler.count(); index += params.clusters) {
    ptx::WgmmaAccumulator<Shared::block_n> acc = {};
    for (int k_tile = 0; k_tile < work.k_tiles; ++k_tile) {
      consumer.wait_full(true);
      consumer.issue(acc, true);
      ptx::wgmma_wait_group<0>(acc);
      consumer.release();
    }
    const Position tile = Shared::tile_corner(params, index);
    epilogue<Shared>(params, {tile.row + warp * fragment_rows, tile.col}, acc,
                     shared.staging[warp]);
  }
  ptx::cp_async_bulk_wait_group_read<0>();
}

/// The first `Shared::warps` warps of a block are the consumers, and its last warpgroup holds the
/// three producer warps and the relay.
template <typename Shared, bool promoted>
__global__ void __launch_bounds__(threads<Shared>, 1)
    gemm_kernel(const __grid_constant__ Params<typename Shared::T> params) {
  auto& shared = ptx::keep_address(shared_memory<Shared>());
  const Plan& plan = params.plan;
  const Work work(params);
  const int warp = ptx::warp_index();
  // Where M is less than block_m, a consumer that would have no rows exits at once.
  const int working_warps = ceil_div(params.a_rows, rows_per_consumer) * ptx::warpgroup_warps;

  if (warp == Shared::warps && ptx::elect_sync()) {
    ptx::prefetch_tensormap(params.b);
    ptx::prefetch_tensormap(params.a);
    if (params.tma_stores_c) ptx::prefetch_tensormap(params.c);
    // Each warp that owns rows of C receives split-K partials from every other block.
    const int incoming = (working_warps >> log2_up_to_4(plan.splits)) * (plan.splits - 1);
    ptx::mbarrier_init(shared.partials_arrived, 1);
    ptx::mbarrier_arrive_expect_tx(shared.partials_arrived,
                                   incoming * sizeof(Partials<Shared::block_n>));
    if (plan.multicast) {
      for (ptx::Barrier& barrier : shared.pair_landed) ptx::mbarrier_init(barrier, 1);
    }
  }
  shared.pipeline.init(plan.multicast ? 2 * working_warps : working_warps,
                       full_arrivals<Shared>(params));
  plan.multicast ? ptx::barrier_cluster_relaxed() : __syncthreads();
  // Letting the next kernel in only after the wait would cost the shortest products almost 1%.
  ptx::griddepcontrol_launch_dependents();

  constexpr int producer_registers = Shared::consumers == 2 ? 40 : 32;
  static_assert(ptx::registers_suffice(producer_registers, Shared::consumers,
                                       consumer_registers(Shared::consumers)));
  if (warp >= Shared::warps) {
    ptx::setmaxnreg_dec<producer_registers>();
    if (warp == Shared::warps && ptx::elect_sync()) produce_tiles(shared, params, work);
    if (warp == Shared::warps + 1) produce_a_scales(shared, params, work);
    if (warp == Shared::warps + 2) produce_b_scales(shared, params, work);
    if (warp == Shared::warps + 3 && plan.multicast && ptx::elect_sync()) {
      relay_tiles(shared, params, work);
    }
    ptx::cp_async_commit_group();
    ptx::cp_async_wait_group<0>();
  } else {
    ptx::setmaxnreg_inc<consumer_registers(Shared::consumers)>();
    if (warp >= working_warps) return;
    if constexpr (!promoted) {
      consume_unpromoted(shared, params, work, warp);
    } else if constexpr (Shared::two_parts) {
      consume_in_two_parts(shared, params, work, warp);
    } else {
      consume(shared, params, warp);
    }
  }
}

/// Returns the last row and column at which a tile may start; INT_MAX means no limit. TMA loads a
/// box that crosses an edge slowly, so the last tiles move back inside C and overlap their
/// neighbours. That is safe only if both tiles store the same bits where they overlap.
Position last_corner(const Plan& plan, const Matrix<bf16>& c) {
  // With more than two splits, the order in which a row's partials are added depends on its warp.
  const bool rows_move = plan.splits <= 2;
  // A tile must start on a multiple of a segment, so that each segment has one scale of B.
  const bool cols_move = c.cols % segment_of(plan.block_n) == 0;
  return {rows_move ? std::max(c.rows - plan.block_m(), 0) : INT_MAX,
          cols_move ? std::max(c.cols - plan.block_n, 0) : INT_MAX};
}

/// Works out the parameters and the grid, and launches the kernel for one tile shape.
template <typename Shared, bool promoted = true, typename T>
Status launch_tiles(const Plan& plan, const ScaledGemm<T>& args, const Context& context) {
  const Matrix<bf16>& c = args.c;
  const int cluster_m = plan.multicast ? 2 * Shared::block_m : Shared::block_m;
  const int a_rows = min(c.rows, Shared::block_m);
  const TileScheduler scheduler{ceil_div(c.rows, cluster_m), ceil_div(c.cols, Shared::block_n),
                                ceil_div(group_rows, cluster_m)};
  const int at_once = std::max(current_device().sm_count / plan.cluster(), 1);
  const int waves = plan.takes_one_tile() ? 1 : ceil_div(scheduler.count(), at_once);
  const bool tma_loads_scales = args.a_scale.row_step() == 1 && c.rows % vec_width == 0 &&
                                args.a_scale.stored().rows_aligned();
  const bool tma_stores_c = tma_can_address(c) && c.cols % vector_size<bf16> == 0;
  TensorMaps maps;
  const Params<T> params{
      plan,
      scheduler,
      ceil_div(scheduler.count(), waves),
      sizes_of(args).k_tiles,
      a_rows,
      last_corner(plan, c),
      tma_loads_scales,
      tma_stores_c,
      std::int64_t{c.rows} * c.cols > current_device().l2_bytes / std::int64_t{sizeof(bf16)},
      args,
      maps.describe(args.a, a_rows),
      maps.describe(args.b, plan.multicast ? Shared::block_n / 2 : Shared::block_n),
      tma_stores_c ? maps.describe(c, fragment_rows) : CUtensorMap{}};
  if (!maps.status().ok()) return maps.status();
  const Grid grid{std::int64_t{params.clusters} * plan.cluster(), threads<Shared>, sizeof(Shared),
                  plan.cluster(), context.pdl};
  return launch<gemm_kernel<Shared, promoted>>(grid, context, params);
}

/// Launches the kernel that was compiled for this many consumers and the plan's `block_n`.
template <int consumers, typename T>
Status launch_consumers(const Plan& plan, const ScaledGemm<T>& args, const Context& context) {
  return with_block_n<min_block_n(consumers), block_n_step, max_block_n(consumers)>(
      plan.block_n, [&](auto block_n) {
        return launch_tiles<SharedStorage<T, consumers, block_n>>(plan, args, context);
      });
}

}  // namespace

template <typename T>
Status run(const Plan& plan, const ScaledGemm<T>& args, const Context& context) {
  if (const auto status = early_exit(args, context)) return *status;
  if (plan.consumers != 2 && plan.consumers != 3) {
    return Status::refused("a plan has 2 or 3 consumers");
  }
  const bool may_split = !plan.multicast && !plan.unpromoted && plan.consumers == 2;
  const bool splits_evenly = plan.splits == 2 || plan.splits == max_splits;
  if (plan.splits != 1 && (!may_split || !splits_evenly)) {
    return Status::refused("a plan has 1, 2 or 4 splits; only 1 if it has pairs or 3 consumers");
  }
  if (plan.unpromoted) {
    if (plan.block_n != scale_block || plan.consumers != 2) {
      return Status::refused("an unpromoted plan has a width of 128 and 2 consumers");
    }
    return launch_tiles<SharedStorage<T, 2, scale_block>, false>(plan, args, context);
  }
  return plan.consumers == 2 ? launch_consumers<2>(plan, args, context)
                             : launch_consumers<3>(plan, args, context);
}

tune::Machine machine() {
  using Shared = SharedStorage<e4m3, 2, scale_block>;
  return tune::ask_machine<gemm_kernel<Shared, true>>(threads<Shared>);
}

template Status run(const Plan&, const ScaledGemm<e4m3>&, const Context&);
template Status run(const Plan&, const ScaledGemm<fp16>&, const Context&);

}  // namespace ladder::fp8_wgmma
