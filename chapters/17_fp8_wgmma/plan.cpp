#include "plan.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "common/tune/cost_terms.hpp"
#include "common/tune/memo.hpp"

namespace ladder::fp8_wgmma {
namespace {

// Fitted to the times of some 800 pairs of plan and shape on an H100.
constexpr double launch_ns = 2820;   // Before the first byte and after the last.
constexpr double cluster_ns = 300;   // To start a cluster rather than single blocks.
constexpr double wgmma_ns = 1.2;     // For 64 rows by one column of a stage.
constexpr double stage_ns = 21;      // What nothing hides of each stage's barriers.
constexpr double wait_ns = 84;       // For a consumer to wait, release and start again,
constexpr double promote_ns = 1.11;  // and to promote one column.
constexpr double tile_ns = 550;      // To go from one tile to the next.
constexpr double store_ns = 0.051;   // For each element of the last tile.
constexpr double split_ns = 0.085;   // For each element of a tile, to add up splits.
constexpr double memory_bytes_per_ns = 3250;
constexpr double l2_bytes_per_ns = 11500;  // Pairs ask L2 for less, but that measured no faster.

template <typename Visit>
void for_each_plan(const Visit& visit) {
  for (const int consumers : {2, 3}) {
    for (int width = widest(consumers); width >= narrowest(consumers); width -= width_step) {
      for (int splits = 1; splits <= (consumers == 2 ? max_splits : 1); splits *= 2) {
        visit(Plan{.width = width, .splits = splits, .consumers = consumers});
      }
      visit(Plan{.width = width, .pairs = true, .consumers = consumers});
    }
  }
}

Plan search(const Sizes& sizes, int sm_count) {
  Plan best;
  double least = INFINITY;
  for_each_plan([&](const Plan& plan) {
    if (const double time = estimate_us(plan, sizes, sm_count); time < least) {
      best = plan;
      least = time;
    }
  });
  return best;
}

}  // namespace

double estimate_us(const Plan& plan, const Sizes& sizes, int sm_count) {
  const int rows = std::min(sizes.m, plan.height());
  const int at_once = tune::usable_sms(sm_count, plan.cluster()) / plan.cluster();
  const double clusters = 1.0 * ceil_div(sizes.m, plan.pairs ? 2 * plan.height() : plan.height()) *
                          ceil_div(sizes.n, plan.width);
  const double waves = std::ceil(clusters / at_once);
  const double k_tiles = ceil_div(sizes.k_tiles, plan.splits);

  // With one set of partial sums, a consumer's own wgmmas do not overlap its promotion.
  const double own = sets_fit(3, plan.consumers, plan.width)
                         ? 0
                         : tune::multiply_ns(wgmma_ns, rows_per_consumer, plan.width);
  const bool halves = in_halves(plan.consumers, plan.width);
  const double stage = std::max(tune::multiply_ns(wgmma_ns, rows, plan.width) + stage_ns,
                                own + (halves ? 3 : 1) * wait_ns + promote_ns * plan.width);
  const double sm = waves * (k_tiles * stage + (halves ? launch_ns : tile_ns));
  const double memory =
      ((1.0 * sizes.m + sizes.n) * sizes.k_tiles * swizzle_row_bytes + 2.0 * sizes.m * sizes.n) /
      memory_bytes_per_ns;
  const double l2 = clusters * plan.cluster() * k_tiles * swizzle_row_bytes * (rows + plan.width) /
                    l2_bytes_per_ns;
  const double start = launch_ns + (plan.cluster() > 1 ? cluster_ns : 0);
  const double end = rows * plan.width * (store_ns + (plan.splits > 1 ? waves * split_ns : 0));
  return (start + tune::four_norm(sm, memory, l2) + end) / 1000;
}

Plan choose(const Sizes& sizes, int sm_count) {
  thread_local tune::Memo<std::pair<Sizes, int>, Plan> memo;
  return memo.get({sizes, sm_count}, [&] { return search(sizes, sm_count); });
}

std::vector<Plan> plans(const Sizes& sizes, int sm_count) {
  std::vector<Plan> all{choose(sizes, sm_count)};
  for_each_plan([&](const Plan& plan) {
    if (name_of(plan) != name_of(all.front())) all.push_back(plan);
  });
  return all;
}

std::string name_of(const Plan& plan) {
  return "width=" + std::to_string(plan.width) +
         (plan.pairs ? " pairs" : " splits=" + std::to_string(plan.splits)) +
         (plan.consumers == 2 ? "" : " consumers=" + std::to_string(plan.consumers));
}

}  // namespace ladder::fp8_wgmma
