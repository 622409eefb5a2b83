/// @file
/// Chapter 17: block-scaled FP8 at Hopper's speed.
///
/// The persistent blocks and the ring are chapter 13's, and the splits chapter 14's. After each
/// stage a consumer must now wait for its sums and scale them, and the tensor cores need other work
/// meanwhile: a second set of that consumer's sums, or a third consumer's.

#include <climits>

#include "common/core/dispatch.hpp"
#include "common/core/launch.cuh"
#include "common/tile/tensor_map.hpp"
#include "consumer.cuh"
#include "kernel.hpp"
#include "producer.cuh"

namespace ladder::fp8_wgmma {
namespace {

constexpr int band_rows = 1024;

template <typename Tile>
constexpr int threads = (Tile::consumers + 1) * ptx::warpgroup_size;

/// The end of a block that takes one tile. Splits add up their sums as in chapter 14.
template <typename Tile, typename T>
__device__ void finish_only_tile(Tile& shared, const Params<T>& params, int split, int warp,
                                 Position corner, ptx::WgmmaAccumulator<Tile::width>& acc) {
  const int splits = params.plan.splits;
  auto* partials = reinterpret_cast<Partials<Tile::width>*>(ptx::keep_address(shared.stage)) +
                   (warp >> log2_of(splits)) * (splits > 1 ? splits - 1 : 1);
  ptx::barrier_cluster_relaxed();  // Nobody needs a stage any more.
  if (reduce_split_k<Tile::width>(acc, partials, shared.partials_arrived, splits, split, warp)) {
    store_rows<Tile::width>(params.args.c.from(corner.row, corner.col), acc, partials);
  }
}

/// One warpgroup, for 64 rows of each tile.
template <typename Tile, typename T>
__device__ void consume(Tile& shared, const Params<T>& params, int warp) {
  const Work work(params);
  Consumer<Tile> consumer{shared, warp, params.plan.pairs};
  ptx::WgmmaAccumulator<Tile::width> partial;
  consumer.await(work.k_tiles > 0);
  consumer.start(partial);
  for (int index = work.first_tile; index < params.order.count(); index += params.clusters) {
    ptx::WgmmaAccumulator<Tile::width> acc = {};
    consumer.sum_tile(acc, partial, work.k_tiles, index + params.clusters < params.order.count());
    const Position tile = Tile::corner(params, index);
    const Position own{tile.row + warp * fragment_rows, tile.col};
    if (Tile::consumers == 2 && params.plan.splits > 1) {
      ptx::wgmma_wait_group<0>();
      finish_only_tile(shared, params, work.split, warp, own, acc);
      return;
    }
    send_rows<Tile>(params, own, acc, shared.staging[warp]);
  }
  ptx::wgmma_wait_group<0>(partial);
  ptx::cp_async_bulk_wait_group_read<0>();
}

template <typename Tile, typename T>
__device__ void consume_in_halves(Tile& shared, const Params<T>& params, const Work& work,
                                  int warp) {
  Consumer<Tile> consumer{shared, warp, params.plan.pairs};
  ptx::WgmmaAccumulator<Tile::width> acc = {};
  sum_in_halves(consumer, acc, work.k_tiles);
  const Position tile = Tile::corner(params, work.first_tile);
  finish_only_tile(shared, params, 0, warp, {tile.row + warp * fragment_rows, tile.col}, acc);
}

/// The lesson's experiment: chapter 12's loop, which leaves all of K to the tensor cores.
template <typename Tile, typename T>
__device__ void consume_unpromoted(Tile& shared, const Params<T>& params, const Work& work,
                                   int warp) {
  Consumer<Tile> consumer{shared, warp, params.plan.pairs};
  for (int index = work.first_tile; index < params.order.count(); index += params.clusters) {
    ptx::WgmmaAccumulator<Tile::width> acc = {};
    for (int k_tile = 0; k_tile < work.k_tiles; ++k_tile) {
      consumer.await(true);
      consumer.start(acc, true);
      ptx::wgmma_wait_group<0>(acc);
      consumer.release();
    }
    const Position tile = Tile::corner(params, index);
    send_rows<Tile>(params, {tile.row + warp * fragment_rows, tile.col}, acc, shared.staging[warp]);
  }
  ptx::cp_async_bulk_wait_group_read<0>();
}

template <typename Tile, bool promoted>
__global__ void __launch_bounds__(threads<Tile>, 1)
    gemm_kernel(const __grid_constant__ Params<typename Tile::T> params) {
  auto& shared = ptx::keep_address(shared_memory<Tile>());
  const Plan& plan = params.plan;
  const Work work(params);
  const int warp = ptx::warp_index();
  const int working_warps = ceil_div(params.rows, rows_per_consumer) * ptx::warpgroup_warps;

  if (warp == Tile::warps && ptx::elect_sync()) {
    ptx::prefetch_tensormap(params.b);
    ptx::prefetch_tensormap(params.a);
    if (params.tma_stores_c) ptx::prefetch_tensormap(params.c);
    const int shares = (working_warps >> log2_of(plan.splits)) * (plan.splits - 1);
    ptx::mbarrier_init(shared.partials_arrived, 1);
    ptx::mbarrier_arrive_expect_tx(shared.partials_arrived, shares * sizeof(Partials<Tile::width>));
  }
  shared.pipeline.init(plan.pairs ? 2 * working_warps : working_warps, fillers<Tile>(params));
  plan.pairs ? ptx::barrier_cluster_relaxed() : __syncthreads();
  ptx::griddepcontrol_launch_dependents();

  if (warp >= Tile::warps) {
    ptx::setmaxnreg_dec<Tile::consumers == 2 ? 40 : 32>();
    if (warp == Tile::warps && ptx::elect_sync()) produce_tiles(shared, params, work);
    if (warp == Tile::warps + 1) produce_a_scales(shared, params, work);
    if (warp == Tile::warps + 2) produce_b_scales(shared, params, work);
    ptx::cp_async_commit_group();
    ptx::cp_async_wait_group<0>();
  } else {
    ptx::setmaxnreg_inc<consumer_registers(Tile::consumers)>();
    if (warp >= working_warps) return;
    if constexpr (!promoted) {
      consume_unpromoted(shared, params, work, warp);
    } else if constexpr (Tile::halves) {
      consume_in_halves(shared, params, work, warp);
    } else {
      consume(shared, params, warp);
    }
  }
}

/// A box that crosses an edge loads slowly, so the last tiles stay inside C and overlap their
/// neighbours, where both then store the same bits.
Position last_corner(const Plan& plan, const Matrix<bf16>& c) {
  const bool rows_move =
      plan.splits <= 2;  // With more, a row's order of adding depends on its warp.
  const bool cols_move = c.cols % segment_of(plan.width) == 0;
  return {rows_move ? std::max(c.rows - plan.height(), 0) : INT_MAX,
          cols_move ? std::max(c.cols - plan.width, 0) : INT_MAX};
}

template <typename Tile, bool promoted = true, typename T>
Status launch_tiles(const Plan& plan, const ScaledGemm<T>& args, const Context& context) {
  const Matrix<bf16>& c = args.c;
  const int height = plan.pairs ? 2 * Tile::height : Tile::height;
  const int rows = min(c.rows, Tile::height);
  const TileScheduler order{ceil_div(c.rows, height), ceil_div(c.cols, Tile::width),
                            ceil_div(band_rows, height)};
  const int waves = plan.takes_one_tile()
                        ? 1
                        : ceil_div(order.count(), current_device().sm_count / plan.cluster());
  const bool tma_loads_scales = args.a_scale.row_step() == 1 && c.rows % vec_width == 0 &&
                                args.a_scale.stored().rows_aligned();
  const bool tma_stores_c = tma_can_address(c) && c.cols % vector_size<bf16> == 0;
  TensorMaps maps;
  const Params<T> params{
      plan,
      order,
      ceil_div(order.count(), waves),
      sizes_of(args).k_tiles,
      rows,
      last_corner(plan, c),
      tma_loads_scales,
      tma_stores_c,
      std::int64_t{c.rows} * c.cols > current_device().l2_bytes / std::int64_t{sizeof(bf16)},
      args,
      maps.describe(args.a, rows),
      maps.describe(args.b, plan.pairs ? Tile::width / 2 : Tile::width),
      tma_stores_c ? maps.describe(c, fragment_rows) : CUtensorMap{}};
  if (!maps.status().ok()) return maps.status();
  const Grid grid{std::int64_t{params.clusters} * plan.cluster(), threads<Tile>, sizeof(Tile),
                  plan.cluster(), context.pdl};
  return launch<gemm_kernel<Tile, promoted>>(grid, context, params);
}

template <int consumers, typename T>
Status launch_consumers(const Plan& plan, const ScaledGemm<T>& args, const Context& context) {
  return with_block_n<narrowest(consumers), width_step, widest(consumers)>(
      plan.width,
      [&](auto width) { return launch_tiles<Shared<T, consumers, width>>(plan, args, context); });
}

}  // namespace

template <typename T>
Status run(const Plan& plan, const ScaledGemm<T>& args, const Context& context) {
  if (const auto status = early_exit(args, context)) return *status;
  if (plan.consumers != 2 && plan.consumers != 3) {
    return Status::refused("a plan has 2 or 3 consumers");
  }
  const bool may_split = !plan.pairs && !plan.unpromoted && plan.consumers == 2;
  const bool splits_evenly = plan.splits == 2 || plan.splits == max_splits;
  if (plan.splits != 1 && (!may_split || !splits_evenly)) {
    return Status::refused("a plan has 1, 2 or 4 splits; only 1 if it has pairs or 3 consumers");
  }
  if (plan.unpromoted) {
    if (plan.width != scale_block || plan.consumers != 2) {
      return Status::refused("an unpromoted plan has a width of 128 and 2 consumers");
    }
    return launch_tiles<Shared<T, 2, scale_block>, false>(plan, args, context);
  }
  return plan.consumers == 2 ? launch_consumers<2>(plan, args, context)
                             : launch_consumers<3>(plan, args, context);
}

template Status run(const Plan&, const ScaledGemm<e4m3>&, const Context&);
template Status run(const Plan&, const ScaledGemm<fp16>&, const Context&);

}  // namespace ladder::fp8_wgmma
