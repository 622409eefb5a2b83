#include "plan.hpp"

#include <algorithm>

#include "common/core/device.hpp"
#include "common/tile/fragment.hpp"

namespace ladder::decode {

namespace {

/// Returns how many blocks of a cluster divide its rows of A among them.
int blocks_along_m(const Plan& plan) { return plan.multicast ? 2 : 1; }

/// Returns the most rows of A that one cluster can take.
int max_cluster_rows(const Plan& plan) {
  return max_consumers(plan.block_n) * rows_per_consumer * blocks_along_m(plan);
}

/// Returns how many K tiles a stage should hold, when shared memory has room for `k_tiles`. The
/// consumers hold two stages, so it is 2 only if the other stages still keep enough weights in
/// flight. The exception is K tiles so small that many fit: their limit is the barriers, so they
/// always go in twos.
int stage_k_tiles_for(const Plan& plan, int k_tiles) {
  constexpr int min_bytes_in_flight = 25 << 10;
  const int k_tiles_in_flight = 2 * (k_tiles / 2 - 2);
  const int weight_bytes = plan.block_n / blocks_along_m(plan) * swizzle_row_bytes;
  return k_tiles > max_stages || k_tiles_in_flight * weight_bytes >= min_bytes_in_flight ? 2 : 1;
}

}  // namespace

Geometry::Geometry(const Plan& plan, int m)
    : groups(std::max(plan.groups, ceil_div(m, max_cluster_rows(plan)))),
      block_m(ceil_div(m, groups * blocks_along_m(plan))),
      consumers(ceil_div(block_m, rows_per_consumer)),
      a_bytes(round_up(block_m, swizzle_chunks) * swizzle_row_bytes),
      k_tile_bytes(a_bytes + plan.block_n * swizzle_row_bytes) {
  // wgmma reads 64 rows whether or not A has them, so it may read past the end of the last K tile.
  const int overrun = std::max(0, consumers * rows_per_consumer * swizzle_row_bytes - k_tile_bytes);
  const int k_tiles = std::min(max_k_tiles, (hopper_tile_bytes - overrun) / k_tile_bytes);
  stage_k_tiles = stage_k_tiles_for(plan, k_tiles);
  stage_bytes = stage_k_tiles * k_tile_bytes;
  stages = k_tiles / stage_k_tiles;

  // The epilogue reuses the stages' memory. Each warp whose rows this block owns needs room for the
  // other splits' partials, and for at least one, which is also its scratch for storing to C.
  const int owned_warps = ceil_div(ceil_div(block_m, fragment_rows), plan.splits);
  const int partials_bytes = fragment_rows * plan.block_n * static_cast<int>(sizeof(float));
  storage_bytes = std::max(stages * stage_bytes + overrun,
                           owned_warps * std::max(plan.splits - 1, 1) * partials_bytes);
}

int block_n_for(int n, int clusters, int waves) {
  const int steps = ceil_div(ceil_div(n, std::max(clusters, 1) * waves), block_n_step);
  return std::clamp(steps, 1, max_block_n / block_n_step) * block_n_step;
}

Plan default_plan(int m, int n, int sm_count) {
  // In a cluster of two, each block loads only half of A: half of its rows if M is tall, and
  // otherwise half of K. Such clusters are the choice unless N is too wide for one wave of them.
  const bool tall = m > rows_per_consumer;
  const Plan two_blocks{block_n_for(n, sm_count / 2), tall ? 1 : 2, tall};
  if (two_blocks.block_n < max_block_n) return two_blocks;
  const Plan one_block{block_n_for(n, sm_count)};
  return m <= max_cluster_rows(one_block) ? one_block
                                          : Plan{block_n_for(n, sm_count / 2, 2), 1, true};
}

std::vector<Plan> plans(const Plan& first) {
  std::vector<Plan> all{first};
  const auto add = [&](const Plan& plan) {
    if (name_of(plan) != name_of(first)) all.push_back(plan);
  };
  for (int block_n = block_n_step; block_n <= max_block_n; block_n += block_n_step) {
    for (int splits = 1; splits <= max_splits; splits *= 2) add({block_n, splits});
    add({block_n, 1, true});
    add({block_n, 2, false, 3});
    add({block_n, 1, true, 2});
  }
  return all;
}

std::string name_of(const Plan& plan) {
  return "decode width=" + std::to_string(plan.block_n) +
         (plan.multicast ? " halves" : " splits=" + std::to_string(plan.splits)) +
         (plan.groups > 1 ? " groups=" + std::to_string(plan.groups) : "");
}

}  // namespace ladder::decode
