#include "search.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "common/core/gemm.hpp"
#include "common/tune/cost_terms.hpp"
#include "common/tune/memo.hpp"

namespace ladder::tile_scheduling {
namespace {

/// These are the clusters' sizes in tiles, as `cluster_m` and `cluster_n`.
constexpr std::array<std::pair<int, int>, 10> cluster_shapes{
    {{1, 1}, {2, 1}, {1, 2}, {2, 2}, {4, 1}, {1, 4}, {4, 2}, {2, 4}, {8, 1}, {1, 8}}};

/// This many widths are tried for each height and cluster: the widest that fits, and the next few.
constexpr int widths_tried = 3;

/// Adds the plan, with the narrowest tiles with which `clusters_n` clusters cover `mma_b`.
void add_fitted(std::vector<Plan>& all, Plan plan, int mma_b_rows, std::int64_t clusters_n) {
  const std::int64_t tiles = clusters_n * plan.cluster_n;
  plan.block_n = block_n_for(plan.block_m, static_cast<int>((mma_b_rows + tiles - 1) / tiles));
  const bool idle_blocks = (plan.cluster_n - 1) * plan.block_n >= mma_b_rows;
  if (!idle_blocks && flaw_of(plan) == nullptr && (all.empty() || all.back() != plan))
    all.push_back(plan);
}

/// Adds the plans that have this plan's height, orientation and cluster of tiles.
void add_widths(std::vector<Plan>& all, Plan plan, const Product& product) {
  const int mma_a_rows = plan.swap_ab ? product.n : product.m;
  const int mma_b_rows = plan.swap_ab ? product.m : product.n;
  const int height = plan.cluster_m * plan.block_m;
  const std::int64_t clusters_m = ceil_div(mma_a_rows, height);
  if (clusters_m * height > 1.35 * mma_a_rows + slab_rows - 1) return;  // It is mostly padding.
  const std::int64_t fewest_n = ceil_div(mma_b_rows, plan.cluster_n * max_block_n(plan.block_m));
  const auto at_once = [&] { return product.machine.usable_sms(plan.cluster()) / plan.cluster(); };
  if (at_once() == 0) return;

  const std::int64_t fewest_waves = ceil_div(clusters_m * fewest_n, at_once());
  for (std::int64_t waves = fewest_waves; waves < fewest_waves + widths_tried; ++waves) {
    add_fitted(all, plan, mma_b_rows, waves * at_once() / clusters_m);
  }

  // Blocks that split K are not persistent, so such plans fill a single wave.
  const int most_splits = product.k / min_split_k;
  plan.partials = Partials::workspace;
  for (std::int64_t clusters_n = fewest_n; clusters_n < fewest_n + widths_tried; ++clusters_n) {
    plan.splits = min(most_splits, static_cast<int>(at_once() / (clusters_m * clusters_n)));
    add_fitted(all, plan, mma_b_rows, clusters_n);
  }
  plan.partials = Partials::cluster;
  for (plan.splits = 2; plan.cluster() <= max_cluster && plan.splits <= most_splits;
       plan.splits *= 2) {
    if (at_once() >= clusters_m * fewest_n)
      add_fitted(all, plan, mma_b_rows, at_once() / clusters_m);
  }
}

/// Estimates a plan's time in nanoseconds on an H100, by a rule of thumb. A K tile takes as long as
/// its wgmmas or its trip from L2, and each tile adds a few K tiles' worth to start and to store.
double rough_ns(const Plan& plan, const Product& product) {
  const Schedule schedule(plan, product.m, product.n, product.machine);
  const double multiply = tune::multiply_ns(1.2, plan.block_m, plan.block_n);
  const double load =
      0.6 * (plan.block_m + plan.block_n) +
      0.6 * (1.0 * plan.block_m / plan.cluster_n + 1.0 * plan.block_n / plan.cluster_m);
  const double k_tiles =
      ceil_div(ceil_div(product.k, block_k), plan.splits) + (plan.splits > 1 ? 12 : 2);
  return static_cast<double>(schedule.waves) * k_tiles * tune::four_norm(multiply, 0.7 * load, 0);
}

/// Returns the plans that fill the waves, fastest first by the rule of thumb.
std::vector<Plan> ranked_plans(const Product& product) {
  std::multimap<double, Plan> timed;
  for (const Plan& plan : plans_that_fill_waves(product))
    timed.emplace(rough_ns(plan, product), plan);
  std::vector<Plan> all;
  all.reserve(timed.size());
  for (const auto& [ns, plan] : timed) all.push_back(plan);
  return all;
}

}  // namespace

std::vector<Plan> plans_that_fill_waves(const Product& product) {
  std::vector<Plan> all;
  if (product.m <= 0 || product.n <= 0) return all;
  for (const bool swap_ab : {true, false}) {
    if (product.must_swap && !swap_ab) break;
    for (int block_m = slab_rows; block_m <= tall_block_m; block_m += slab_rows) {
      for (const auto& [cluster_m, cluster_n] : cluster_shapes) {
        add_widths(all,
                   {.block_m = block_m,
                    .cluster_m = cluster_m,
                    .cluster_n = cluster_n,
                    .swap_ab = swap_ab},
                   product);
      }
    }
  }
  const std::size_t room =
      std::min(max_partials_bytes, gemm_workspace_bound(product.m, product.n, product.k));
  std::erase_if(all, [&](const Plan& plan) {
    return plan.partials == Partials::workspace &&
           Schedule(plan, product.m, product.n, product.machine).workspace_bytes > room;
  });
  return all;
}

Plan default_plan(const Product& product) {
  thread_local tune::Memo<Product, Plan> memo;
  return memo.get(product, [&] {
    const std::vector<Plan> all = ranked_plans(product);
    const auto found = std::ranges::find(all, Partials::cluster, &Plan::partials);
    return found == all.end() ? Plan{} : *found;
  });
}

std::vector<Plan> plans_to_tune(const Product& product) {
  // The best plan of each kind is offered, so that a ranking shows what each of the cures is worth.
  std::vector<Plan> all{default_plan(product)};
  std::set<std::array<int, 3>> kinds;
  for (const Plan& plan : ranked_plans(product)) {
    const int split = plan.partials == Partials::workspace ? 0 : plan.splits;
    const bool new_tile =
        kinds.insert({plan.swap_ab ? -1 : -2, plan.block_m, min(split, 2)}).second;
    const bool new_cluster = kinds.insert({plan.cluster_m, plan.cluster_n, split}).second;
    if ((new_tile || new_cluster) && plan != all.front()) all.push_back(plan);
  }
  return all;
}

}  // namespace ladder::tile_scheduling
