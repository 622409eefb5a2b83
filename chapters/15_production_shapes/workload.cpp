#include "workload.hpp"

#include <algorithm>
#include <cmath>

namespace ladder::production {
namespace {

/// A Side is an operand's rows, and the number of clusters' tiles that cover them.
struct Side {
  int rows;
  int tiles;
};

/// Fills in how the operands are read, when consecutive clusters run along `inner`, in groups of
/// `group` tiles.
Workload with_reads(Workload work, const Problem& problem, Side inner, Side outer, int group) {
  const double row_bytes = 2.0 * problem.k;
  const double together = std::min(inner.tiles, group);
  const double wave_tiles = 1.0 * inner.tiles * outer.tiles / work.waves;
  work.near = {outer.rows * row_bytes, 1.0 * inner.tiles, together};
  work.far = {inner.rows * row_bytes, 1.0 * outer.tiles,
              std::clamp<double>(wave_tiles / together, 1, outer.tiles)};
  return work;
}

/// Returns the time that chapter 23's last epilogue takes, with whatever adds up split-K.
double epilogue_ns(const Coefficients& fitted, const tile_scheduling::Plan& plan, double blocks) {
  const double elements = plan.block_m * plan.block_n;
  if (plan.splits == 1) {
    const bool ragged = plan.block_n % tile_scheduling::subtile_cols != 0;
    return elements * fitted.tiled_store_ns +
           plan.consumer_slabs() * plan.block_n * fitted.consumer_column_ns +
           (ragged ? fitted.ragged_store_ns : 0);
  }
  if (plan.partials == tile_scheduling::Partials::cluster) {
    const double sent = 1 - 0.5 / plan.splits;  // A block's own part need not travel.
    return fitted.cluster_barrier_ns + elements * sent * fitted.cluster_split_ns;
  }
  return fitted.second_kernel_ns +
         elements * (fitted.partial_store_ns + blocks * fitted.partial_sum_ns);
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
                      .arrive_ns = fitted.arrival_ns * (block_m + plan.block_n),
                      .loop_ns = fitted.loop_ns,
                      .k_tile_share = fitted.persistent_share,
                      .l2_copies = fitted.l2_copies,
                      .next_wave_ns = fitted.persistent_next_ns,
                      .fixed_ns = fitted.persistent_launch_ns +
                                  block_m * plan.block_n * fitted.persistent_store_ns};
  return with_reads(work, problem, a, b, group_m);
}

Workload workload(const Coefficients& fitted, const Problem& problem, const decode::Plan& plan) {
  const decode::Geometry geometry(plan, problem.m);
  const Side strips{problem.n, ceil_div(problem.n, plan.block_n)};
  const double blocks = 1.0 * strips.tiles * geometry.groups * plan.cluster();
  const double waves = std::ceil(blocks / problem.machine.usable_sms(plan.cluster()));
  const double store_ns = fitted.decode_store_ns +
                          (problem.tma_writes_output ? 0 : fitted.decode_unaligned_ns) +
                          (plan.splits > 1 ? fitted.decode_split_ns : 0);
  const Workload work{
      .blocks = blocks,
      .waves = waves,
      .k_tiles = 1.0 * ceil_div(problem.k, decode::block_k * plan.splits),
      .block_m = geometry.block_m,
      .block_n = plan.block_n,
      .stages = geometry.stages * geometry.stage_k_tiles,
      .clustered = plan.cluster() > 1,
      .arrive_ns = fitted.decode_arrival_ns * (geometry.block_m + plan.block_n),
      .loop_ns = 0,
      .l2_copies = geometry.groups == 1 ? fitted.decode_l2_copies : fitted.l2_copies,
      .next_wave_ns = fitted.next_tile_ns,
      .fixed_ns = fitted.decode_launch_ns + waves * geometry.block_m * plan.block_n * store_ns};
  return with_reads(work, problem, strips, {problem.m, geometry.groups}, strips.tiles);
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
  const bool by_lanes = plan.splits == 1 && problem.n % vector_size<fp16> != 0;
  const Workload work{
      .blocks = blocks,
      .waves = waves,
      .k_tiles = 1.0 * ceil_div(ceil_div(problem.k, block_k), plan.splits),
      .block_m = plan.block_m,
      .block_n = plan.block_n,
      .stages = Geometry(plan, waves > 1).stages,
      .clustered = plan.cluster() > 1,
      .arrive_ns = fitted.arrival_ns * (plan.block_m + std::min(plan.block_n, b.rows)),
      .loop_ns = fitted.loop_ns,
      .l2_copies = fitted.l2_copies,
      .next_wave_ns = fitted.next_tile_ns + elements * fitted.next_element_ns +
                      exposed_subtiles * fitted.exposed_subtile_ns,
      .fixed_ns = fitted.tiled_launch_ns + epilogue_ns(fitted, plan, blocks) +
                  (by_lanes ? waves * elements * fitted.tiled_unaligned_ns : 0)};
  return with_reads(work, problem, schedule.a_is_inner ? a : b, schedule.a_is_inner ? b : a,
                    schedule.group);
}

}  // namespace ladder::production
