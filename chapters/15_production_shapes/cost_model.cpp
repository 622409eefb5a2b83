#include "cost_model.hpp"

#include <algorithm>
#include <cmath>

#include "common/tune/cost_terms.hpp"

namespace ladder::production {
namespace {

// Fitted to the times of some 900 pairs of plan and shape on an H100.
constexpr double launch_ns = 2860;    // Before the first byte and after the last.
constexpr double wgmma_ns = 1.113;    // For 64 rows by one column of a K tile.
constexpr double arrival_ns = 0.629;  // For one row of a K tile to enter an SM.
constexpr double k_tile_ns = 30.9;    // Barriers and loop, for each K tile.
constexpr double store_ns = 0.135;    // For each element of a tile.
constexpr double split_ns = 0.1;      // The same again, to add up splits.
constexpr double memory_bytes_per_ns = 3255;
constexpr double l2_a_bytes_per_ns = 19200;  // Many SMs ask for the same rows of A at once,
constexpr double l2_b_bytes_per_ns = 8630;   // and few for the same rows of B.

constexpr int element_bytes = 2;

}  // namespace

Workload workload(const Question& question, const decode::Plan& plan) {
  const decode::Geometry geometry(plan, question.m);
  const double blocks = 1.0 * ceil_div(question.n, plan.width) * geometry.groups * plan.cluster();
  const double waves = std::ceil(blocks / tune::usable_sms(question.sm_count, plan.cluster()));
  return {.blocks = blocks,
          .waves = waves,
          .k_tiles = 1.0 * ceil_div(question.k, decode::block_k * plan.splits),
          .height = geometry.rows,
          .width = plan.width,
          .a_rows = 1.0 * geometry.rows,
          .b_rows = plan.width / (plan.halves ? 2.0 : 1.0),
          .exposed_epilogues = waves,
          .adds_splits = plan.splits > 1};
}

Workload workload(const Question& question, const persistent_clusters::Plan& plan) {
  using namespace persistent_clusters;
  const int left = plan.swapped ? question.n : question.m;
  const int right = plan.swapped ? question.m : question.n;
  const double blocks =
      1.0 * ceil_div(left, cluster * height) * ceil_div(right, plan.width) * cluster;
  const double shared_rows = 1.0 * plan.width / cluster;
  return {.blocks = blocks,
          .waves = std::ceil(blocks / tune::usable_sms(question.sm_count, cluster)),
          .k_tiles = 1.0 * ceil_div(question.k, block_k),
          .height = height,
          .width = plan.width,
          .a_rows = plan.swapped ? shared_rows : height,
          .b_rows = plan.swapped ? height : shared_rows,
          .exposed_epilogues = 1,
          .adds_splits = false};
}

double estimate_us(const Question& question, const Workload& work) {
  const double m = question.m;
  const double n = question.n;
  const double k = question.k;
  const double multiply = tune::multiply_ns(wgmma_ns, work.height, work.width);
  const double arrive = arrival_ns * (work.height + work.width);

  const double sm = work.waves * work.k_tiles * (std::max(multiply, arrive) + k_tile_ns);
  const double memory = element_bytes * (m * k + n * k + m * n) / memory_bytes_per_ns;
  const double l2 = work.blocks * work.k_tiles * swizzle_row_bytes *
                    (work.a_rows / l2_a_bytes_per_ns + work.b_rows / l2_b_bytes_per_ns);
  const double epilogue = work.exposed_epilogues * work.height * work.width *
                          (store_ns + (work.adds_splits ? split_ns : 0));
  return (launch_ns + tune::four_norm(sm, memory, l2) + epilogue) / 1000;
}

}  // namespace ladder::production
