/// @file
/// Chapter 17: block-scaled FP8 at Hopper's speed.
///
/// The persistent blocks and the pipeline are chapter 13's, and split-K is chapter 14's. What is
/// new is promotion: after each stage a consumer must wait for its partial accumulator and scale
/// it. Meanwhile the other consumers keep the tensor cores busy, provided that the promotion is
/// over before their wgmmas are.

#include <climits>

#include "common/core/dispatch.hpp"
#include "common/core/launch.cuh"
#include "common/tile/repack.cuh"
#include "common/tile/tensor_map.hpp"
#include "common/tune/ask_machine.cuh"
#include "consumer.cuh"
#include "epilogue.cuh"
#include "kernel.hpp"
#include "producer.cuh"

namespace ladder::fp8_wgmma {
namespace {

template <typename Shared>
constexpr int threads = (Shared::consumers + 1) * ptx::warpgroup_size;

/// Runs a consumer warpgroup, which computes 64 rows of each of the block's tiles.
template <bool promoted, typename Shared, typename T>
__device__ void consume(Shared& shared, const Params<T>& params, int warp,
                        const typename Shared::Epilogue& fused) {
  const Work work(params);
  Consumer<Shared> consumer{shared, warp};
  for (int index = work.first_tile; index < params.scheduler.count(); index += params.clusters) {
    ptx::WgmmaAccumulator<Shared::block_n> acc = {};
    const Position tile = Shared::tile_corner(params, index);
    const Position own{tile.row + warp * fragment_rows, tile.col};
    if constexpr (Shared::Epilogue::adds) {  // The addends are fetched halfway through K.
      consumer.mainloop(acc, work.k_tiles / 2);
      if ((warp & (params.plan.splits - 1)) == work.split) fused.fetch(shared.staging[warp], own);
      consumer.mainloop(acc, work.k_tiles - work.k_tiles / 2);
    } else {
      promoted ? consumer.mainloop(acc, work.k_tiles)
               : consumer.mainloop_unpromoted(acc, work.k_tiles);
    }
    if constexpr (promoted && Shared::consumers == 2) {
      const int splits = params.plan.splits;
      if (splits > 1 && !add_splits(shared, splits, work.split, warp, acc)) return;
    }
    if constexpr (Shared::Epilogue::adds) fused.add_fetched(acc, shared.staging[warp]);
    if constexpr (Shared::Epilogue::gated) {
      ptx::WgmmaAccumulator<Shared::c_cols> gated;
      fused.apply(gated, acc);
      epilogue<Shared>(params, own, gated, staging_of(shared, warp));
    } else {
      epilogue<Shared>(params, own, acc, staging_of(shared, warp));
    }
  }
  ptx::cp_async_bulk_wait_group_read<0>();
}

/// Runs the producers' warpgroup, in which each warp has one job.
template <typename Shared, typename T>
__device__ void produce(Shared& shared, const Params<T>& params, int job, Position corner) {
  const Work work(params);
  if (job == 0) {
    if (ptx::elect_sync()) produce_tiles(shared, params, work, corner);
  } else if (job == 1) {
    produce_a_scales(shared, params, work, corner);
  } else if (job == 2) {
    produce_b_scales(shared, params, work, corner);
  } else if (ptx::elect_sync()) {
    if (params.tma_stores_c) ptx::prefetch_tensormap(params.c);
    if (params.plan.multicast) relay_tiles(shared, params, work);
  }
  ptx::cp_async_commit_group();
  ptx::cp_async_wait_group<0>();
}

/// Fetches the inputs' tensor maps and initialises the barriers. The time until the first load
/// shows in a short product, so the consumers' warps take one step each.
template <typename Shared, typename T>
__device__ void set_up(Shared& shared, const Params<T>& params, int warp) {
  const auto init = [](auto& barriers, int arrivals) {
    for (ptx::Barrier& barrier : barriers) ptx::mbarrier_init(barrier, arrivals);
  };
  if (warp == 0 && ptx::elect_sync()) {
    ptx::prefetch_tensormap(params.b);
    ptx::prefetch_tensormap(params.a);
  }
  if (warp == 1 && ptx::elect_sync()) init(shared.pipeline.full, full_arrivals<Shared>(params));
  if (warp == 2 && ptx::elect_sync()) init(shared.pipeline.empty, params.working_warps);
  if (warp == 3 && ptx::elect_sync()) {
    // Each warp that owns rows of C receives split-K partials from every other block.
    const int splits = params.plan.splits;
    const int incoming = (params.working_warps >> log2_up_to_4(splits)) * (splits - 1);
    ptx::mbarrier_init(shared.partials_arrived, 1);
    ptx::mbarrier_arrive_expect_tx(shared.partials_arrived,
                                   incoming * sizeof(Partials<Shared::block_n>));
  }
  if (warp == 4 && params.plan.multicast && ptx::elect_sync()) {
    init(shared.pair_empty, 1);
    init(shared.pair_landed, 1);
  }
  ptx::fence_mbarrier_init();
}

/// The first `Shared::warps` warps of a block are the consumers, and its last warpgroup holds the
/// producers.
template <typename Shared, bool promoted>
__global__ void __launch_bounds__(threads<Shared>, 1)
    gemm_kernel(const __grid_constant__ Params<typename Shared::T> params,
                const __grid_constant__ typename Shared::Epilogue fused) {
  auto& shared = ptx::keep_address(shared_memory<Shared>());
  const int warp = ptx::warp_index();
  Position corner{};
  if (warp >= Shared::warps) {
    corner = Shared::tile_corner(params, Work(params).first_tile);
  } else {
    set_up(shared, params, warp);
  }
  params.plan.multicast ? ptx::barrier_cluster_relaxed() : __syncthreads();
  // Letting the next kernel in only after the wait would cost the shortest products almost 1%.
  ptx::griddepcontrol_launch_dependents();

  constexpr int producer_registers = Shared::consumers == 2 ? 40 : 32;
  static_assert(ptx::registers_suffice(producer_registers, Shared::consumers,
                                       consumer_registers(Shared::consumers)));
  if (warp >= Shared::warps) {
    ptx::setmaxnreg_dec<producer_registers>();
    produce(shared, params, warp - Shared::warps, corner);
  } else {
    ptx::setmaxnreg_inc<consumer_registers(Shared::consumers)>();
    if (warp < params.working_warps) consume<promoted>(shared, params, warp, fused);
  }
}

/// Returns the last row and column at which a tile may start; INT_MAX means no limit. TMA loads a
/// box that crosses an edge slowly, so the last tiles move back inside C and overlap their
/// neighbours. That is safe only if both tiles store the same bits where they overlap.
Position last_corner(const Plan& plan, const Matrix<bf16>& c, int c_cols) {
  // A tile must start on a multiple of a segment, so that each segment has one scale of B.
  const bool cols_move = c.cols % segment_of(c_cols) == 0;
  return {plan.may_move_rows() ? std::max(c.rows - plan.block_m(), 0) : INT_MAX,
          cols_move ? std::max(c.cols - c_cols, 0) : INT_MAX};
}

/// Returns the order of the clusters' tiles. A group has 1024 rows, so that its rows of A stay in
/// L2. Tiles of one consumer are bound by L2's bandwidth instead. Their groups have 4 rows of
/// tiles, so that 16 neighbouring SMs work on a square of C, and ask L2 for the fewest different
/// lines.
TileScheduler schedule(const Plan& plan, const Matrix<bf16>& c, int c_cols) {
  const int group_rows = plan.consumers == 1 ? 256 : 1024;
  return {ceil_div(c.rows, plan.cluster_m()), ceil_div(c.cols, c_cols),
          ceil_div(group_rows, plan.cluster_m())};
}

/// Returns how much L2 fetches on a miss. With 256 bytes, memory streams faster. But the first
/// stage then waits for twice the bytes, which matters more if rows are shared and the product is
/// short.
L2Promotion l2_promotion(int m, const TileScheduler& scheduler, int waves) {
  const bool shares_weights = scheduler.rows > 1 && !streams_weights(m);
  return shares_weights && waves <= 4 ? L2Promotion::bytes_128 : L2Promotion::bytes_256;
}

/// Works out the kernel's parameters. `maps` remembers whether its tensor maps could be made.
template <typename Epilogue = NoEpilogue, typename T>
Params<T> make_params(const Plan& plan, const ScaledGemm<T>& args, TensorMaps& maps) {
  const Matrix<bf16>& c = args.c;
  const int c_cols = plan.block_n / cols_per_output<Epilogue>;
  const TileScheduler scheduler = schedule(plan, c, c_cols);
  const int at_once = std::max(current_device().sm_count / plan.cluster(), 1);
  const int waves = plan.takes_one_tile() ? 1 : ceil_div(scheduler.count(), at_once);
  const int a_rows = min(c.rows, plan.block_m());
  const bool tma_loads_scales = args.a_scale.row_step() == 1 && c.rows % vec_width == 0 &&
                                args.a_scale.stored().rows_aligned();
  const bool tma_stores_c = tma_can_store(c);
  const L2Promotion promotion = l2_promotion(c.rows, scheduler, waves);
  return {scheduler,
          last_corner(plan, c, c_cols),
          plan,
          ceil_div(scheduler.count(), waves),
          ceil_div(args.a.cols, scale_block),
          a_rows,
          ceil_div(a_rows, rows_per_consumer) * ptx::warpgroup_warps,
          tma_loads_scales,
          tma_stores_c,
          std::int64_t{c.rows} * c.cols > current_device().l2_bytes / std::int64_t{sizeof(bf16)},
          args,
          maps.describe(args.a, a_rows, promotion),
          maps.describe(args.b, plan.multicast ? plan.block_n / 2 : c_cols, promotion),
          tma_stores_c ? maps.describe(c, fragment_rows) : CUtensorMap{}};
}

template <typename Shared, bool promoted = true, typename T>
Status launch_tiles(const Params<T>& params, const Context& context,
                    const typename Shared::Epilogue& fused = {}) {
  static_assert(sizeof(Shared) <= hopper_max_shared_bytes);
  const int cluster = params.plan.cluster();
  const Grid grid{std::int64_t{params.clusters} * cluster, threads<Shared>, sizeof(Shared), cluster,
                  context.pdl};
  return launch<gemm_kernel<Shared, promoted>>(grid, context, params, fused);
}

/// Launches the kernel that was compiled for this many consumers and the plan's `block_n`.
template <int consumers, typename T>
Status launch_consumers(const Params<T>& params, const Context& context) {
  return with_block_n<min_block_n(consumers), block_n_step, max_block_n(consumers)>(
      params.plan.block_n, [&](auto block_n) {
        return launch_tiles<SharedStorage<T, consumers, block_n>>(params, context);
      });
}

/// Launches the plan's kernel, or refuses if TMA cannot address A and B.
template <typename T>
Status launch_plan(const Plan& plan, const ScaledGemm<T>& args, const Context& context) {
  TensorMaps maps;
  const Params<T> params = make_params(plan, args, maps);
  if (!maps.status().ok()) return maps.status();
  if (plan.unpromoted) {
    return launch_tiles<SharedStorage<T, 2, scale_block>, false>(params, context);
  }
  return plan.consumers == 3 ? launch_consumers<3>(params, context)
                             : launch_consumers<2>(params, context);
}

/// Copies the operands that TMA cannot address to the workspace, and multiplies the copies.
template <typename T>
Status repack_and_launch(const Plan& plan, ScaledGemm<T> args, Context context) {
  const Status status = repack(args.a, args.b, context);
  return status.ok() ? launch_plan(plan, args, context) : status;
}

}  // namespace

#ifndef LADDER_TEMPLATES_ONLY  // Chapter 24 compiles the same templates with its epilogues.
template <typename T>
Status run(const Plan& plan, const ScaledGemm<T>& args, const Context& context) {
  if (const auto status = early_exit(args, context)) return *status;
  if (const Status status = check(plan); !status.ok()) return status;
  return needs_repack(args) && can_run(args, context) ? repack_and_launch(plan, args, context)
                                                      : launch_plan(plan, args, context);
}

tune::Machine machine() {
  using Shared = SharedStorage<e4m3, 2, scale_block>;
  return tune::ask_machine<gemm_kernel<Shared, true>>(threads<Shared>);
}

template Status run(const Plan&, const ScaledGemm<e4m3>&, const Context&);
template Status run(const Plan&, const ScaledGemm<fp16>&, const Context&);
#endif

}  // namespace ladder::fp8_wgmma
