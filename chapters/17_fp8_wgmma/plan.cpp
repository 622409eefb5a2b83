#include "plan.hpp"

#include <algorithm>
#include <cmath>

#include "common/tune/cost_terms.hpp"
#include "common/tune/memo.hpp"

namespace ladder::fp8_wgmma {
namespace {

/// Calls `visit` with each of the `candidates`, and allocates nothing.
template <typename Visit>
void for_each_candidate(const Problem& problem, const Visit& visit) {
  for (const int consumers : {2, 3, 1}) {
    // With so few rows, a plan of two consumers already runs only one.
    if (consumers == 1 && problem.m <= rows_per_consumer) continue;
    for (int block_n = max_block_n(consumers); block_n >= min_block_n(consumers);
         block_n -= block_n_step) {
      for (int splits = 1; splits <= (consumers < 3 ? max_splits : 1); splits *= 2) {
        visit(Plan{.block_n = block_n, .splits = splits, .consumers = consumers});
      }
      if (consumers > 1) visit(Plan{.block_n = block_n, .multicast = true, .consumers = consumers});
    }
  }
}

/// Estimates a stage's time: the longest of the tensor cores' time for all consumers, one
/// consumer's cycle of multiplying and promoting, and the time to load it.
double estimate_stage_ns(const Coefficients& c, const Problem& problem, const Plan& plan,
                         int rows) {
  const double column_ns = c.wgmma_ns / problem.machine.tensor_share;
  const double tensor_cores = tune::multiply_ns(column_ns, rows, plan.block_n) +
                              (rows > default_block_m ? c.idle_of_three_ns : c.idle_ns);
  const double cycle = tune::multiply_ns(column_ns, rows_per_consumer, plan.block_n) + c.wait_ns +
                       c.promote_ns * plan.block_n;
  const int overhang = plan.may_move_rows() ? 0 : (rows - problem.m % rows) % rows;
  const double load =
      (rows + plan.block_n) * swizzle_row_bytes / c.sm_bytes_per_ns + overhang * c.overhang_ns;
  return std::max({tensor_cores, cycle, load});
}

/// Estimates the time to read A and B from memory, and to write C.
double estimate_memory_ns(const Coefficients& c, const Problem& problem, const Plan& plan) {
  const auto& [m, n, k_tiles, machine] = problem;
  const bool second_reader = streams_weights(m) && m > plan.block_m();
  const double b_rows = n * (1 + (second_reader ? c.second_reader_share : 0));
  return ((m + b_rows) * k_tiles * swizzle_row_bytes + 2.0 * m * n) /
         (c.memory_share * machine.memory_bytes_per_ns);
}

}  // namespace

Status check(const Plan& plan) {
  if (plan.consumers < 1 || plan.consumers > 3) {
    return Status::refused("a plan has 1, 2 or 3 consumers");
  }
  if (plan.block_n % block_n_step != 0 || plan.block_n < min_block_n(plan.consumers) ||
      plan.block_n > max_block_n(plan.consumers)) {
    return Status::refused("no kernel was compiled for the plan's tile width");
  }
  const bool may_split = !plan.multicast && !plan.unpromoted && plan.consumers < 3;
  const bool splits_evenly = plan.splits == 2 || plan.splits == max_splits;
  if (plan.splits != 1 && (!may_split || !splits_evenly)) {
    return Status::refused("a plan has 1, 2 or 4 splits; only 1 if it has pairs or 3 consumers");
  }
  if (plan.unpromoted && (plan.block_n != scale_block || plan.consumers != 2)) {
    return Status::refused("an unpromoted plan has a width of 128 and 2 consumers");
  }
  return {};
}

std::vector<Plan> candidates(const Problem& problem) {
  std::vector<Plan> all;
  for_each_candidate(problem, [&](const Plan& plan) { all.push_back(plan); });
  return all;
}

double estimate_us(const Coefficients& c, const Problem& problem, const Plan& plan) {
  const int at_once = problem.machine.usable_sms(plan.cluster()) / plan.cluster();
  if (at_once == 0) return INFINITY;
  const int rows = std::clamp(problem.m, 1, plan.block_m());
  const int consumers = ceil_div(rows, rows_per_consumer);
  const double clusters =
      1.0 * ceil_div(problem.m, plan.cluster_m()) * ceil_div(problem.n, plan.block_n);
  const double waves = std::ceil(clusters / at_once);
  const double k_tiles = ceil_div(problem.k_tiles, plan.splits);
  const double stages = clusters * plan.cluster() * k_tiles;  // Those of all blocks together.
  const double stage_bytes = (rows + plan.block_n) * swizzle_row_bytes;

  // The epilogue stores whole subtiles, so it pays for a `block_n` that is rounded up to theirs.
  const double cols = round_up(plan.block_n, subtile_cols);
  const double sent = 1.0 * rows * plan.block_n * (plan.splits - 1) / plan.splits;
  const double start =
      c.launch_ns + (plan.cluster() > 1 ? c.cluster_ns : 0) + stage_bytes * c.fill_ns;
  const double end =
      rows * cols * c.store_ns + (plan.splits - 1) * c.split_ns + sent * c.partial_ns;
  const double between_tiles =
      plan.takes_one_tile() ? end + c.relaunch_ns
                            : c.tile_ns + consumers * rows_per_consumer * cols * c.staging_ns;
  const double sm =
      (waves * k_tiles * estimate_stage_ns(c, problem, plan, rows) + (waves - 1) * between_tiles) *
      tune::h100_clock_ghz / problem.machine.clock_ghz;

  // Power is one limit for the whole card, so SMs that stand idle give some of their time back.
  const int segments = plan.block_n / segment_of(plan.block_n);
  const double power =
      stages / problem.machine.usable_sms(1) *
      (tune::multiply_ns(c.powered_wgmma_ns, rows, plan.block_n) + stage_bytes * c.powered_byte_ns +
       consumers * segments * c.powered_segment_ns);
  // L2 keeps up while neighbouring SMs ask for the same lines, which under split-K fewer do.
  const double l2_rate =
      plan.splits == 2 ? c.l2_two_splits_bytes_per_ns : c.l2_four_splits_bytes_per_ns;
  const double l2 = plan.splits > 1 ? stages * stage_bytes / l2_rate : 0;
  const double memory = estimate_memory_ns(c, problem, plan);
  return (start + tune::four_norm(tune::four_norm(sm, power, 0), memory, l2) + end) / 1000;
}

Plan search(const Problem& problem, bool (*allowed)(const Plan&)) {
  Plan best;
  double best_time = INFINITY;
  for_each_candidate(problem, [&](const Plan& plan) {
    if (!allowed(plan)) return;
    if (const double time = estimate_us({}, problem, plan); time < best_time) {
      best = plan;
      best_time = time;
    }
  });
  return best;
}

Plan choose(const Problem& problem) {
  thread_local tune::Memo<Problem, Plan> memo;
  return memo.get(problem, [&] { return search(problem, [](const Plan&) { return true; }); });
}

std::vector<Plan> plans(const Problem& problem) {
  std::vector<Plan> all = candidates(problem);
  const auto best = std::ranges::find(all, choose(problem));
  if (best != all.end()) std::rotate(all.begin(), best, best + 1);
  return all;
}

std::string name_of(const Plan& plan) {
  return "width=" + std::to_string(plan.block_n) +
         (plan.multicast ? " pairs" : " splits=" + std::to_string(plan.splits)) +
         (plan.consumers == 2 ? "" : " consumers=" + std::to_string(plan.consumers));
}

}  // namespace ladder::fp8_wgmma
