#include "cost_model.hpp"

#include <algorithm>
#include <cmath>

#include "common/tune/cost_terms.hpp"

namespace ladder::production {
namespace {

// These nine constants were fitted to the times of some 900 pairs of plan and shape on an H100.
// `memory_bytes_per_ns` and the rest are coefficients of that fit, not measurements of the card:
// docs/h100.md has the measured bandwidth.
constexpr double launch_ns = 2860;    // The time before a kernel's first byte and after its last.
constexpr double wgmma_ns = 1.113;    // The time to multiply 64 rows by one column of a K tile.
constexpr double arrival_ns = 0.629;  // The time for one row of a K tile to enter an SM.
constexpr double k_tile_ns = 30.9;    // The time that barriers and the loop add to each K tile.
constexpr double store_ns = 0.135;    // The epilogue's time for each element of a tile.
constexpr double split_ns = 0.1;      // The extra time for each element to add split-K partials.
constexpr double memory_bytes_per_ns = 3255;
// L2 has a rate for each matrix: many SMs ask for the same rows of A at once, and few for the same
// rows of B.
constexpr double l2_a_bytes_per_ns = 19200;
constexpr double l2_b_bytes_per_ns = 8630;

constexpr int element_bytes = 2;

}  // namespace

Workload workload(const Problem& problem, const decode::Plan& plan) {
  const decode::Geometry geometry(plan, problem.m);
  const double blocks = 1.0 * ceil_div(problem.n, plan.block_n) * geometry.groups * plan.cluster();
  const double waves = std::ceil(blocks / problem.machine.usable_sms(plan.cluster()));
  return {.blocks = blocks,
          .waves = waves,
          .k_tiles = 1.0 * ceil_div(problem.k, decode::block_k * plan.splits),
          .block_m = geometry.block_m,
          .block_n = plan.block_n,
          .a_rows = 1.0 * geometry.block_m,
          .b_rows = plan.block_n / (plan.multicast ? 2.0 : 1.0),
          .exposed_epilogues = waves,
          .split_k = plan.splits > 1};
}

Workload workload(const Problem& problem, const persistent_clusters::Plan& plan) {
  using namespace persistent_clusters;
  const int mma_a_rows = plan.swap_ab ? problem.n : problem.m;
  const int mma_b_rows = plan.swap_ab ? problem.m : problem.n;
  const double blocks =
      1.0 * ceil_div(mma_a_rows, cluster * block_m) * ceil_div(mma_b_rows, plan.block_n) * cluster;
  const double mma_b_rows_fetched = 1.0 * plan.block_n / cluster;
  return {.blocks = blocks,
          .waves = std::ceil(blocks / problem.machine.usable_sms(cluster)),
          .k_tiles = 1.0 * ceil_div(problem.k, block_k),
          .block_m = block_m,
          .block_n = plan.block_n,
          .a_rows = plan.swap_ab ? mma_b_rows_fetched : block_m,
          .b_rows = plan.swap_ab ? block_m : mma_b_rows_fetched,
          .exposed_epilogues = 1,
          .split_k = false};
}

double estimate_us(const Problem& problem, const Workload& work) {
  const double m = problem.m;
  const double n = problem.n;
  const double k = problem.k;
  const double multiply =
      tune::multiply_ns(wgmma_ns / problem.machine.tensor_share, work.block_m, work.block_n);
  const double arrive = arrival_ns * (work.block_m + work.block_n);

  const double sm = work.waves * work.k_tiles * (std::max(multiply, arrive) + k_tile_ns);
  const double memory = element_bytes * (m * k + n * k + m * n) / memory_bytes_per_ns;
  const double l2 = work.blocks * work.k_tiles * swizzle_row_bytes *
                    (work.a_rows / l2_a_bytes_per_ns + work.b_rows / l2_b_bytes_per_ns);
  const double epilogue = work.exposed_epilogues * work.block_m * work.block_n *
                          (store_ns + (work.split_k ? split_ns : 0));
  return (launch_ns + tune::four_norm(sm, memory, l2) + epilogue) / 1000;
}

}  // namespace ladder::production
