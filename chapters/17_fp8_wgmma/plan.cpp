#include "plan.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "common/tune/cost_terms.hpp"
#include "common/tune/memo.hpp"

namespace ladder::fp8_wgmma {
namespace {

// The cost model's coefficients, fitted to the times of some 800 pairs of plan and shape on an
// H100. None is a measurement of the card, not even `memory_bytes_per_ns`: docs/h100.md has the
// measured bandwidth.
constexpr double launch_ns = 2820;   // The time before the first byte and after the last.
constexpr double cluster_ns = 300;   // The extra time to start clusters rather than single blocks.
constexpr double wgmma_ns = 1.2;     // The wgmma time of one stage, for 64 rows by one column.
constexpr double stage_ns = 21;      // The part of each stage's barrier time that nothing hides.
constexpr double wait_ns = 84;       // A consumer's time to wait, release a stage and issue again.
constexpr double promote_ns = 1.11;  // A consumer's time to promote one column.
constexpr double tile_ns = 550;      // The time to go from one tile to the next.
constexpr double store_ns = 0.051;   // The time to store one element of the last tile.
constexpr double split_ns = 0.085;   // The time to add up one element's split-K partials.
constexpr double memory_bytes_per_ns = 3250;
// Multicast asks L2 for fewer bytes, but it measured no faster, so the model counts the same bytes.
constexpr double l2_bytes_per_ns = 11500;

/// Calls `visit` with every plan that the cost model and the tuner may choose.
template <typename Visit>
void for_each_plan(const Visit& visit) {
  for (const int consumers : {2, 3}) {
    for (int block_n = max_block_n(consumers); block_n >= min_block_n(consumers);
         block_n -= block_n_step) {
      for (int splits = 1; splits <= (consumers == 2 ? max_splits : 1); splits *= 2) {
        visit(Plan{.block_n = block_n, .splits = splits, .consumers = consumers});
      }
      visit(Plan{.block_n = block_n, .multicast = true, .consumers = consumers});
    }
  }
}

Plan search(const Sizes& sizes, const tune::Machine& machine) {
  Plan best;
  double best_time = INFINITY;
  for_each_plan([&](const Plan& plan) {
    if (const double time = estimate_us(plan, sizes, machine); time < best_time) {
      best = plan;
      best_time = time;
    }
  });
  return best;
}

}  // namespace

double estimate_us(const Plan& plan, const Sizes& sizes, const tune::Machine& machine) {
  const int rows = std::min(sizes.m, plan.block_m());
  const int at_once = machine.usable_sms(plan.cluster()) / plan.cluster();
  if (at_once == 0) return INFINITY;
  const double clusters = 1.0 *
                          ceil_div(sizes.m, plan.multicast ? 2 * plan.block_m() : plan.block_m()) *
                          ceil_div(sizes.n, plan.block_n);
  const double waves = std::ceil(clusters / at_once);
  const double k_tiles = ceil_div(sizes.k_tiles, plan.splits);
  const double column_ns = wgmma_ns / machine.tensor_share;

  // With a single partial accumulator, a consumer's own wgmmas do not overlap its promotion.
  const double own_wgmmas = accumulators_fit(3, plan.consumers, plan.block_n)
                                ? 0
                                : tune::multiply_ns(column_ns, rows_per_consumer, plan.block_n);
  const bool two_parts = needs_two_parts(plan.consumers, plan.block_n);
  // A stage takes the longer of the tensor cores' time for all consumers and one consumer's cycle.
  const double stage =
      std::max(tune::multiply_ns(column_ns, rows, plan.block_n) + stage_ns,
               own_wgmmas + (two_parts ? 3 : 1) * wait_ns + promote_ns * plan.block_n);
  const double sm = waves * (k_tiles * stage + (two_parts ? launch_ns : tile_ns));
  const double memory =
      ((1.0 * sizes.m + sizes.n) * sizes.k_tiles * swizzle_row_bytes + 2.0 * sizes.m * sizes.n) /
      memory_bytes_per_ns;
  const double l2 = clusters * plan.cluster() * k_tiles * swizzle_row_bytes *
                    (rows + plan.block_n) / l2_bytes_per_ns;
  const double start = launch_ns + (plan.cluster() > 1 ? cluster_ns : 0);
  const double end = rows * plan.block_n * (store_ns + (plan.splits > 1 ? waves * split_ns : 0));
  return (start + tune::four_norm(sm, memory, l2) + end) / 1000;
}

Plan choose(const Sizes& sizes, const tune::Machine& machine) {
  thread_local tune::Memo<std::pair<Sizes, tune::Machine>, Plan> memo;
  return memo.get({sizes, machine}, [&] { return search(sizes, machine); });
}

std::vector<Plan> plans(const Sizes& sizes, const tune::Machine& machine) {
  std::vector<Plan> all{choose(sizes, machine)};
  for_each_plan([&](const Plan& plan) {
    if (name_of(plan) != name_of(all.front())) all.push_back(plan);
  });
  return all;
}

std::string name_of(const Plan& plan) {
  return "width=" + std::to_string(plan.block_n) +
         (plan.multicast ? " pairs" : " splits=" + std::to_string(plan.splits)) +
         (plan.consumers == 2 ? "" : " consumers=" + std::to_string(plan.consumers));
}

}  // namespace ladder::fp8_wgmma
