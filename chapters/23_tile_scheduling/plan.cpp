#include "plan.hpp"

#include <algorithm>
#include <bit>

#include "common/tile/fragment.hpp"

namespace ladder::tile_scheduling {
namespace {

/// The scheduler walks C in groups of about this many rows of the inner operand, so that a wave of
/// large tiles works on a nearly square part of C.
constexpr int group_rows = 2560;

/// In a group of eight tiles or more, a GPC's tiles lie in only about two columns. Returns whether
/// it would read clearly fewer rows with a square of tiles, as it does unless the inner side of a
/// tile is much the shorter.
bool square_reads_less(const Plan& plan, bool a_is_inner, int group) {
  const int inner = a_is_inner ? plan.block_m : plan.block_n;
  const int outer = a_is_inner ? plan.block_n : plan.block_m;
  constexpr double margin = 1.1;
  return group >= 2 * gpc_side && margin * gpc_side * (inner + outer) < group * inner + 2 * outer;
}

}  // namespace

int block_n_for(int block_m, int cols) {
  if (cols > max_block_n(block_m)) return 0;
  const int least = std::max(cols, block_m == tall_block_m ? fine_block_n : min_block_n);
  return round_up(least, least < fine_block_n ? min_block_n : fragment_cols);
}

const char* flaw_of(const Plan& plan) {
  if (plan.block_m % slab_rows != 0 || plan.block_m < slab_rows || plan.block_m > tall_block_m ||
      plan.block_n != block_n_for(plan.block_m, plan.block_n)) {
    return "no kernel was compiled for the plan's tile";
  }
  if (std::min({plan.cluster_m, plan.cluster_n, plan.splits}) < 1 ||
      std::max({plan.cluster_m, plan.cluster_n, plan.cluster_splits()}) > max_cluster ||
      plan.cluster() > max_cluster || !std::has_single_bit(static_cast<unsigned>(plan.cluster()))) {
    return "a plan's cluster has 1, 2, 4 or 8 blocks";
  }
  if (plan.partials == Partials::workspace && plan.splits == 1) {
    return "a plan that uses the workspace splits K";
  }
  if (!plan.swap_ab && plan.block_n < subtile_cols) {
    return "a tile of fewer than 32 columns needs A and B swapped";
  }
  return nullptr;
}

Schedule::Schedule(const Plan& plan, int m, int n, const tune::Machine& machine)
    : mma_a_rows(plan.swap_ab ? n : m),
      mma_b_rows(plan.swap_ab ? m : n),
      clusters_m(ceil_div(mma_a_rows, plan.cluster_m * plan.block_m)),
      clusters_n(ceil_div(mma_b_rows, plan.cluster_n * plan.block_n)),
      a_is_inner(mma_a_rows < mma_b_rows),
      group(ceil_div(a_is_inner ? clusters_m : clusters_n, ceil_div(std::min(m, n), group_rows))) {
  const bool in_workspace = plan.partials == Partials::workspace;
  const std::int64_t pieces =
      std::int64_t{clusters_m} * clusters_n * (in_workspace ? plan.splits : 1);
  const int at_once = machine.usable_sms(plan.cluster()) / plan.cluster();
  waves = ceil_div(pieces, at_once);
  clusters = plan.splits > 1 ? pieces : (pieces + waves - 1) / waves;
  workspace_bytes =
      in_workspace ? sizeof(float) * pieces * plan.cluster() * plan.block_m * plan.block_n : 0;
  if (plan.cluster() == 1 && waves == 1 && square_reads_less(plan, a_is_inner, group)) {
    a_is_inner = !a_is_inner;
    group = gpc_side;
  }
}

Geometry::Geometry(const Plan& plan, bool persistent)
    : stage_bytes((plan.block_m + plan.block_n) * swizzle_row_bytes) {
  // Stages come first, as long as each consumer gets one buffer. Buffers take what is left.
  const int subtiles = plan.consumer_slabs() * ceil_div(plan.block_n, subtile_cols);
  const int buffer_bytes = persistent ? plan.consumers() * subtile_bytes : 0;
  stages = std::min(max_stages, (hopper_tile_bytes - buffer_bytes) / stage_bytes);
  const int left = hopper_tile_bytes - stages * stage_bytes;
  buffers = persistent ? std::min(subtiles, left / buffer_bytes) : 0;

  // Split-K partials take the stages' place. They come in squares, of which each split owns as
  // many.
  const int squares = plan.consumer_slabs() * ceil_div(plan.block_n, square_side);
  const int cols = round_up(squares, plan.splits) * square_side;
  const int partials_bytes = plan.consumers() * slab_rows * cols * static_cast<int>(sizeof(float));
  storage_bytes = std::max(stages * stage_bytes + buffers * buffer_bytes,
                           plan.cluster_splits() > 1 ? partials_bytes : 0);
}

std::string name_of(const Plan& plan) {
  using std::to_string;
  return "tiles " + to_string(plan.block_m) + "x" + to_string(plan.block_n) +
         " cluster=" + to_string(plan.cluster_m) + "x" + to_string(plan.cluster_n) +
         " splits=" + to_string(plan.splits) +
         (plan.partials == Partials::workspace ? " workspace" : "") +
         (plan.swap_ab ? " swapped" : " unswapped");
}

}  // namespace ladder::tile_scheduling
