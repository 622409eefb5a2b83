/// @file
/// Chapter 23: tiles that fill the waves.
///
/// The persistent blocks, the pipeline and the hidden epilogue are chapter 13's. What is new is
/// that a plan chooses nearly everything at launch: the tile's height through the number of
/// consumers, a cluster along either side, which operand is the MMA's A, and split-K. Only
/// `block_n` is compiled in, because it is a part of wgmma's name.

#include <bit>

#include "common/core/dispatch.hpp"
#include "common/core/launch.cuh"
#include "common/core/workspace.hpp"
#include "common/tile/tensor_map.hpp"
#include "common/tune/ask_machine.cuh"
#include "consumer.cuh"
#include "kernel.hpp"
#include "producer.cuh"
#include "split_k.cuh"

namespace ladder::tile_scheduling {
namespace {

/// The evict-first hint suits rows that nobody will want again, in a product that memory limits.
/// Both operands get it in a single wave, whose readers all come at about the same time, if they
/// are not tiny and one has few rows. In more waves, one that is read only once gets it, if the
/// other has fewer rows still. Beyond these limits the hint measured slower.
constexpr int evict_both_min_elements = 2 << 20;
constexpr int evict_both_max_rows = 576;
constexpr int evict_one_max_rows = 192;

/// The consumers take up to this many of a block's last K tiles solo, which is enough to hide the
/// first one's epilogue. One with fewer columns than this cannot keep the tensor cores busy alone.
constexpr int max_solo_k_tiles = 4;
constexpr int min_solo_cols = 160;

/// Runs a consumer, and then the epilogue that the plan asks for on the block's last tile.
template <typename T, int slabs, int block_n, typename Epilogue>
__device__ void consume(Shared& shared, const Params<T>& params, const Epilogue& epilogue,
                        int warp) {
  using Own = Consumer<T, slabs, block_n, Epilogue>;
  const Plan& plan = params.plan;
  const Work work(params, blockIdx.x);
  if (warp == 0 && params.tma_stores_c && ptx::elect_sync()) ptx::prefetch_tensormap(params.c_map);
  if (plan.cluster_splits() > 1 && ptx::elect_sync()) {
    expect_partials<slabs, block_n>(shared.partials_arrived[warp], work.split, plan.splits, warp);
  }
  ptx::griddepcontrol_wait_and_launch_dependents();
  Accumulator<slabs, block_n> acc = {};
  const Corner corner = Own(shared, params, work, warp).run(acc, epilogue);

  if (Epilogue::gated || plan.splits == 1) {
    store_last_tile<Own::c_slabs, Own::c_cols>(Own::rounding(acc, epilogue), shared, params, corner,
                                               warp);
    ptx::cp_async_bulk_wait_group_read<0>();  // Shared memory must outlive the stores that read it.
  } else if (plan.partials == Partials::cluster) {
    reduce_in_cluster<slabs, block_n>(acc, shared, params, work.split, corner, warp);
  } else {
    store_partials<slabs, block_n>(acc, params.workspace, plan.consumers() * ptx::warpgroup_warps,
                                   warp);
  }
}

/// Initialises the barriers, and fetches the tensor maps of `side`. Two warps call this.
template <typename T>
__device__ void set_up(Shared& shared, const Params<T>& params, int side, int producers) {
  if (ptx::elect_sync()) ptx::prefetch_tensormap(params.maps[side]);
  shared.pipeline.init(params.releases, producers);
  if (params.operands[side].has_edge_map() && ptx::elect_sync()) {
    ptx::prefetch_tensormap(params.edge_maps[side]);
  }
}

/// The two warps that set the block up have nothing more to do, unless chapter 24's gate needs one
/// as a third producer.
template <typename T, typename Epilogue>
__device__ void stand_by(Shared& shared, const Params<T>& params, const Epilogue& epilogue,
                         int warp) {
  if constexpr (Epilogue::gated) {
    if (warp == 0) return epilogue.produce(shared, params);
  }
  ptx::barrier_cluster_wait();
}

/// A block's first warpgroup holds the producers, and the plan's consumers follow it.
///
/// In a product of ten microseconds, the time before the first load shows. So three things
/// happen at once: two warps set the block up, the producers work out their first tile, and the
/// consumers prefetch.
template <typename T, int slabs, int block_n, typename Epilogue>
__global__ void __launch_bounds__((max_consumers(slabs, block_n) + 1) * ptx::warpgroup_size, 1)
    gemm_kernel(const __grid_constant__ Params<T> params,
                const __grid_constant__ Epilogue epilogue) {
  constexpr int most_consumers = max_consumers(slabs, block_n);
  constexpr int producer_registers = most_consumers == 2 ? 40 : 32;
  static_assert(ptx::registers_suffice(producer_registers, most_consumers,
                                       consumer_registers(slabs, block_n)));
  const int warp = ptx::warp_index();
  auto& shared = ptx::keep_address(shared_memory<Shared>());
  const int side = warp - 2;  // Warps 0 and 1 set the block up, and 2 and 3 produce.

  if (warp < ptx::warpgroup_warps) {
    if (side < 0) set_up(shared, params, warp, Epilogue::gated ? 3 : 2);
    ptx::barrier_cluster_arrive_relaxed();
    ptx::setmaxnreg_dec<producer_registers>();
    if (side < 0) return stand_by(shared, params, epilogue, warp);
    Producer<T> producer(shared, params, side);
    ptx::barrier_cluster_wait();
    // Only the consumers decide when split-K may use the stages, so the producers arrive at once.
    const bool reduces = params.plan.cluster_splits() > 1;
    if (reduces) ptx::barrier_cluster_arrive_relaxed();
    if (ptx::elect_sync()) producer.run();
    __syncwarp();
    if (reduces) ptx::barrier_cluster_wait();
  } else {
    params.prefetch.run(warp - ptx::warpgroup_warps);
    ptx::barrier_cluster_relaxed();
    ptx::setmaxnreg_inc<consumer_registers(slabs, block_n)>();
    consume<T, slabs, block_n>(shared, params, epilogue, warp - ptx::warpgroup_warps);
  }
}

/// Calls `launch_tile` with the plan's slabs for each consumer and its `block_n`, as constants.
template <typename Launch>
Status with_tile(const Plan& plan, const Launch& launch_tile) {
  const int block_n = plan.block_n;
  if (plan.block_m == tall_block_m) {
    return with_block_n<fine_block_n, 8, max_block_n(tall_block_m)>(
        block_n, [&](auto width) { return launch_tile(std::integral_constant<int, 2>{}, width); });
  }
  const auto launch_width = [&](auto width) {
    return launch_tile(std::integral_constant<int, 1>{}, width);
  };
  return block_n < fine_block_n
             ? with_block_n<min_block_n, min_block_n, fine_block_n - min_block_n>(block_n,
                                                                                  launch_width)
             : with_block_n<fine_block_n, 8, max_block_n(slab_rows)>(block_n, launch_width);
}

/// Describes how a producer loads its operand: `mma_a` if `side` is 0, and `mma_b` if it is 1.
template <typename T>
void describe_operand(Params<T>& params, int side, const Schedule& schedule, const AnyGemm<T>& args,
                      TensorMaps& maps) {
  const Plan& plan = params.plan;
  const bool is_a = side == 0;
  const Matrix<const T>& matrix = is_a == plan.swap_ab ? args.b : args.a;
  const int rows = is_a ? schedule.mma_a_rows : schedule.mma_b_rows;
  const int other_rows = is_a ? schedule.mma_b_rows : schedule.mma_a_rows;
  const bool read_once = (is_a ? schedule.clusters_n : schedule.clusters_m) == 1;
  const std::int64_t elements = (std::int64_t{rows} + other_rows) * args.a.cols;
  const bool evict_both = schedule.waves == 1 && elements >= evict_both_min_elements &&
                          min(rows, other_rows) <= evict_both_max_rows;
  const bool evict_first = evict_both || (read_once && other_rows <= evict_one_max_rows);
  const bool k_is_row = is_a && args.b_is_kn;
  const int slices = is_a ? plan.cluster_n : plan.cluster_m;
  const int slice_rows = (k_is_row ? block_k : is_a ? plan.block_m : plan.block_n) / slices;
  const int edge_row = rows - 1 - (rows - 1) % (k_is_row ? slab_rows : slice_rows);
  // The epilogue rounds its results in pairs, and the workspace takes whole tiles.
  const bool whole_edge = k_is_row || plan.partials == Partials::workspace;
  const int edge_rows = whole_edge ? slice_rows : min(slice_rows, rows - edge_row + rows % 2);
  params.operands[side] = Operand{.offset = is_a ? 0 : plan.block_m * swizzle_row_bytes,
                                  .slices = slices,
                                  .slice_rows = slice_rows,
                                  .edge_row = static_cast<unsigned>(edge_row),
                                  .edge_rows = edge_rows,
                                  .slice = Divisor(slice_rows),
                                  .evict_first = evict_first,
                                  .k_is_row = k_is_row};

  // An operand that only one cluster reads is streamed from memory, which prefers 256 bytes at a
  // miss. For one that many read, fetching ahead measured slower.
  const L2Promotion promotion = read_once ? L2Promotion::bytes_256 : L2Promotion::bytes_128;
  params.maps[side] = maps.describe(matrix, slice_rows, promotion);
  if (params.operands[side].has_edge_map()) {
    params.edge_maps[side] = maps.describe(matrix, edge_rows, promotion);
  }
}

/// Returns how many of a block's last K tiles its consumers take solo. A consumer that waits keeps
/// the stages of those K tiles, and of the one before.
inline int solo_k_tiles_for(const Plan& plan, const Geometry& geometry, int k_tiles) {
  const bool solo = plan.splits == 1 && k_tiles > max_solo_k_tiles &&
                    plan.consumer_slabs() * plan.block_n >= min_solo_cols;
  return solo ? min(max_solo_k_tiles, geometry.stages - 1) : 0;
}

/// Works out the kernel's parameters. `maps` then says whether TMA can address the operands.
template <typename T>
Params<T> params_for(const Plan& plan, const Schedule& schedule, const AnyGemm<T>& args,
                     const Context& context, TensorMaps& maps) {
  const auto log2 = [](int power) { return std::countr_zero(static_cast<unsigned>(power)); };
  const TileScheduler scheduler{schedule.a_is_inner ? schedule.clusters_m : schedule.clusters_n,
                                schedule.a_is_inner ? schedule.clusters_n : schedule.clusters_m,
                                schedule.group};
  const Geometry geometry(plan, schedule.clusters < scheduler.count());
  const int k_tiles = ceil_div(args.a.cols, block_k);
  const int split_k_tiles = ceil_div(k_tiles, plan.splits);
  Params<T> params{.prefetch = {plan, schedule, args, split_k_tiles},
                   .c = args.c,
                   .workspace = static_cast<float*>(context.workspace),
                   .plan = plan,
                   .geometry = geometry,
                   .scheduler = scheduler,
                   .cluster_tiles = Divisor(scheduler.count()),
                   .clusters = static_cast<int>(schedule.clusters),
                   .log2_cluster_m = log2(plan.cluster_m),
                   .log2_cluster_tiles = log2(plan.cluster_m * plan.cluster_n),
                   .log2_cluster = log2(plan.cluster()),
                   .k_tiles = k_tiles,
                   .split_k_tiles = split_k_tiles,
                   .releases = plan.consumers() * (plan.cluster_m + plan.cluster_n - 1),
                   .solo_k_tiles = solo_k_tiles_for(plan, geometry, k_tiles),
                   .a_is_inner = schedule.a_is_inner,
                   .tma_stores_c = plan.splits == 1 && tma_can_store(args.c)};
  for (const int side : {0, 1}) describe_operand(params, side, schedule, args, maps);
  if (params.tma_stores_c) {
    params.c_map = plan.swap_ab ? maps.describe(args.c, swapped_box_rows)
                                : maps.describe(args.c, fragment_rows, L2Promotion::bytes_256,
                                                subtile_cols * sizeof(T));
  }
  return params;
}

/// Refuses a plan that no kernel can run on these operands, or on this GPU.
template <typename T>
Status check_plan(const Plan& plan, const AnyGemm<T>& args, const tune::Machine& gpu) {
  if (const char* flaw = flaw_of(plan)) return Status::refused(flaw);
  if (!plan.swap_ab && (args.b_is_kn || !tma_can_store(args.c))) {
    return Status::refused("a B that is K×N, or a C that TMA cannot store, needs A and B swapped");
  }
  if (gpu.usable_sms(plan.cluster()) == 0) {
    return Status::unsupported("this GPU cannot run the plan's cluster of Hopper blocks");
  }
  return {};
}

/// Returns the grid: a warpgroup for each consumer, and one for the producers.
inline Grid grid_for(const Plan& plan, const Schedule& schedule, const Geometry& geometry,
                     const Context& context) {
  return {schedule.clusters * plan.cluster(), (plan.consumers() + 1) * ptx::warpgroup_size,
          sizeof(Shared) + geometry.storage_bytes, plan.cluster(), context.pdl};
}

/// Works out a plan's launch, and has `launch_tiles(grid, params)` start it.
template <typename T, typename Launch>
Status run_plan(const Plan& plan, const AnyGemm<T>& args, const Context& context,
                const Launch& launch_tiles) {
  const tune::Machine gpu = machine();
  if (const Status status = check_plan(plan, args, gpu); !status.ok()) return status;
  const Schedule schedule(plan, args.c.rows, args.c.cols, gpu);
  if (plan.partials == Partials::workspace &&
      schedule.workspace_bytes > std::min(max_partials_bytes, usable_workspace(args, context))) {
    return Status::refused("the plan's partials need more workspace than it can use");
  }
  TensorMaps maps;
  const Params<T> params = params_for(plan, schedule, args, context, maps);
  if (!maps.status().ok()) return maps.status();

  const Status status = launch_tiles(grid_for(plan, schedule, params.geometry, context), params);
  if (!status.ok() || plan.partials == Partials::cluster) return status;
  // PDL hides the second kernel's launch behind the first.
  const auto vectors = static_cast<int>(schedule.workspace_bytes / plan.splits / vector_bytes);
  return launch<add_partials_kernel<T>>(
      {ceil_div(vectors, adding_threads), adding_threads, 0, 1, true}, context, params);
}

}  // namespace

#ifndef LADDER_TEMPLATES_ONLY  // Chapter 24 compiles the templates above with its epilogues.

template <typename T>
Status run(const Plan& plan, const AnyGemm<T>& args, const Context& context) {
  if (const auto status = early_exit(args, context)) return *status;
  return run_plan(plan, args, context, [&](const Grid& grid, const Params<T>& params) {
    return with_tile(plan, [&](auto slabs, auto block_n) {
      return launch<gemm_kernel<T, slabs, block_n, NoEpilogue>>(grid, context, params,
                                                                NoEpilogue{});
    });
  });
}

tune::Machine machine() {
  return tune::ask_machine<gemm_kernel<bf16, 1, min_block_n, NoEpilogue>>(2 * ptx::warpgroup_size);
}

template Status run(const Plan&, const AnyGemm<fp16>&, const Context&);
template Status run(const Plan&, const AnyGemm<bf16>&, const Context&);

#endif

}  // namespace ladder::tile_scheduling
