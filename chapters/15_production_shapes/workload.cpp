#include "workload.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace ladder::production {
namespace {

/// A Side is an operand's rows, and the number of clusters' tiles that cover them.
struct Side {
  int rows;
  int tiles;
};

/// Fills in how the operands are read, when consecutive clusters run along `inner`, in groups of
/// `group` tiles. A GPC's blocks cover `gpc_height` tiles of `inner`, if they can.
Workload with_reads(Workload work, const Problem& problem, Side inner, Side outer, int group,
                    int gpc_height) {
  constexpr double gpc_blocks = tile_scheduling::gpc_side * tile_scheduling::gpc_side;
  const double row_bytes = 2.0 * problem.k;
  const double height = std::min(inner.tiles, group);
  const double width =
      std::clamp<double>(1.0 * inner.tiles * outer.tiles / work.waves / height, 1, outer.tiles);
  const double neighbours = std::min({height, gpc_blocks, 1.0 * gpc_height});
  work.near = {outer.rows * row_bytes, 1.0 * inner.tiles, height, neighbours};
  work.far = {inner.rows * row_bytes, 1.0 * outer.tiles, width,
              std::min(width, gpc_blocks / neighbours)};
  return work;
}

/// Returns the time that chapter 23's epilogues take where no mainloop hides them, with whatever
/// adds up split-K.
double epilogue_ns(const Coefficients& fitted, const Problem& problem,
                   const tile_scheduling::Plan& plan, double blocks, double waves) {
  const double elements = plan.block_m * plan.block_n;
  const bool unaligned = problem.n % vector_size<fp16> != 0;
  if (plan.splits == 1) {
    const bool ragged = plan.block_n % tile_scheduling::subtile_cols != 0;
    const bool splits_sectors = !plan.swap_ab && plan.block_n % (2 * vector_size<fp16>) != 0;
    const double slower_ns =
        (splits_sectors ? fitted.half_sector_ns : 0) + (unaligned ? fitted.tiled_unaligned_ns : 0);
    return elements * (fitted.tiled_store_ns + waves * slower_ns) +
           (ragged ? fitted.ragged_store_ns : 0);
  }
  const double slower_ns = unaligned ? elements * fitted.split_unaligned_ns : 0;
  if (plan.partials == tile_scheduling::Partials::cluster) {
    const double sent = 1 - 0.5 / plan.splits;  // A block's own part need not travel.
    const double owned_cols = 1.0 * plan.consumer_slabs() * plan.block_n / plan.splits;
    return fitted.cluster_barrier_ns + elements * sent * fitted.cluster_split_ns +
           owned_cols * fitted.owned_column_ns + slower_ns;
  }
  return fitted.second_kernel_ns +
         elements * (fitted.partial_store_ns + blocks * fitted.partial_sum_ns) + slower_ns;
}

}  // namespace

Workload workload(const Coefficients& fitted, const Problem& problem,
                  const persistent_clusters::Plan& plan) {
  using namespace persistent_clusters;
  const int mma_a_rows = plan.swap_ab ? problem.n : problem.m;
  const int mma_b_rows = plan.swap_ab ? problem.m : problem.n;
  const Side a{mma_a_rows, ceil_div(mma_a_rows, cluster * block_m)};
  const Side b{mma_b_rows, ceil_div(mma_b_rows, plan.block_n)};
  const double blocks = 1.0 * a.tiles * b.tiles * cluster;
  const Workload work{.blocks = blocks,
                      .waves = std::ceil(blocks / problem.machine.usable_sms(cluster)),
                      .k_tiles = 1.0 * ceil_div(problem.k, block_k),
                      .block_m = block_m,
                      .block_n = plan.block_n,
                      .stages = stage_count(plan.block_n),
                      .clustered = true,
                      .multicasts = true,
                      .arrive_ns = fitted.arrival_ns * (block_m + plan.block_n),
                      .loop_ns = fitted.loop_ns,
                      .k_tile_share = fitted.persistent_share,
                      .next_wave_ns = fitted.persistent_next_ns,
                      .fixed_ns = fitted.persistent_launch_ns +
                                  block_m * plan.block_n * fitted.persistent_store_ns};
  return with_reads(work, problem, a, b, group_m, group_m);
}

Workload workload(const Coefficients& fitted, const Problem& problem, const decode::Plan& plan) {
  const decode::Geometry geometry(plan, problem.m);
  const Side strips{problem.n, ceil_div(problem.n, plan.block_n)};
  const double blocks = 1.0 * strips.tiles * geometry.groups * plan.cluster();
  const double waves = std::ceil(blocks / problem.machine.usable_sms(plan.cluster()));
  const double store_ns = fitted.decode_store_ns +
                          (problem.tma_writes_output ? 0 : fitted.decode_unaligned_ns) +
                          (plan.splits > 1 ? fitted.decode_split_ns : 0);
  const Workload work{.blocks = blocks,
                      .waves = waves,
                      .k_tiles = 1.0 * ceil_div(problem.k, decode::block_k * plan.splits),
                      .block_m = geometry.block_m,
                      .block_n = plan.block_n,
                      .stages = geometry.stages * geometry.stage_k_tiles,
                      .clustered = plan.cluster() > 1,
                      .multicasts = plan.multicast,
                      .arrive_ns = fitted.decode_arrival_ns * (geometry.block_m + plan.block_n),
                      .loop_ns = 0,
                      .next_wave_ns = fitted.next_tile_ns,
                      .fixed_ns = fitted.decode_launch_ns +
                                  (plan.splits > 2 ? fitted.decode_many_ns : 0) +
                                  waves * geometry.block_m * plan.block_n * store_ns};
  return with_reads(work, problem, strips, {problem.m, geometry.groups}, strips.tiles,
                    strips.tiles);
}

Workload workload(const Coefficients& fitted, const Problem& problem,
                  const tile_scheduling::Plan& plan) {
  using namespace tile_scheduling;
  const Schedule schedule(plan, problem.m, problem.n, problem.machine);
  const Side a{schedule.mma_a_rows, schedule.clusters_m};
  const Side b{schedule.mma_b_rows, schedule.clusters_n};
  const double blocks = 1.0 * a.tiles * b.tiles * plan.cluster_m * plan.cluster_n * plan.splits;
  const auto waves = static_cast<double>(schedule.waves);
  const double elements = plan.block_m * plan.block_n;
  const int exposed_subtiles =
      plan.slabs() * ceil_div(plan.block_n, subtile_cols) -
      plan.consumers() * held_subtiles(plan.consumer_slabs(), plan.block_n);
  const double k_tiles = ceil_div(ceil_div(problem.k, block_k), plan.splits);
  const Workload work{
      .blocks = blocks,
      .waves = waves,
      .k_tiles = k_tiles,
      .block_m = plan.block_m,
      .block_n = plan.block_n,
      .stages = Geometry(plan, waves > 1).stages,
      .clustered = plan.cluster() > 1,
      .multicasts = plan.cluster_m * plan.cluster_n > 1,
      .arrive_ns = fitted.arrival_ns * (plan.block_m + std::min(plan.block_n, b.rows)),
      .loop_ns = fitted.loop_ns,
      .k_tile_share = plan.block_m == tall_block_m ? fitted.tall_share : 1,
      .next_wave_ns = fitted.next_tile_ns +
                      elements / std::max(k_tiles, 1.0) * fitted.next_element_ns +
                      exposed_subtiles * fitted.exposed_subtile_ns,
      .fixed_ns = fitted.tiled_launch_ns + epilogue_ns(fitted, problem, plan, blocks, waves)};
  // All of a single wave's tiles run together, whatever their order.
  const auto [smaller, larger] = a.rows < b.rows ? std::pair{a, b} : std::pair{b, a};
  return with_reads(work, problem, smaller, larger, waves > 1 ? schedule.group : smaller.tiles,
                    schedule.group);
}

}  // namespace ladder::production
