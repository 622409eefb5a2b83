#include "plan.hpp"

#include <algorithm>

#include "common/core/device.hpp"
#include "common/tile/fragment.hpp"

namespace ladder::decode {

namespace {

int row_parts(const Plan& plan) { return plan.halves ? 2 : 1; }

/// The most rows of A that one cluster can take.
int max_rows(const Plan& plan) {
  return max_consumers(plan.width) * rows_per_consumer * row_parts(plan);
}

/// For a ring with room for `k_tiles`. The consumers hold two stages, and the rest must keep this
/// SM's share of memory busy. Tiles so small that many fit are bound by the barriers instead.
int depth_for(const Plan& plan, int k_tiles) {
  constexpr int needed_in_flight = 25 << 10;
  const int in_flight = 2 * (k_tiles / 2 - 2);
  const int weight_bytes = plan.width / row_parts(plan) * swizzle_row_bytes;
  return k_tiles > max_stages || in_flight * weight_bytes >= needed_in_flight ? 2 : 1;
}

}  // namespace

Geometry::Geometry(const Plan& plan, int m)
    : groups(std::max(plan.groups, ceil_div(m, max_rows(plan)))),
      rows(ceil_div(m, groups * row_parts(plan))),
      consumers(ceil_div(rows, rows_per_consumer)),
      a_bytes(round_up(rows, swizzle_chunks) * swizzle_row_bytes),
      k_tile_bytes(a_bytes + plan.width * swizzle_row_bytes) {
  // wgmma reads 64 rows whether or not A has them, and runs on into what follows.
  const int overrun = std::max(0, consumers * rows_per_consumer * swizzle_row_bytes - k_tile_bytes);
  const int k_tiles = std::min(max_k_tiles, (hopper_tile_bytes - overrun) / k_tile_bytes);
  depth = depth_for(plan, k_tiles);
  stage_bytes = depth * k_tile_bytes;
  stages = k_tiles / depth;

  const int owned_warps = ceil_div(ceil_div(rows, fragment_rows), plan.splits);
  const int warp_sums_bytes = fragment_rows * plan.width * static_cast<int>(sizeof(float));
  pool_bytes = std::max(stages * stage_bytes + overrun,
                        owned_warps * std::max(plan.splits - 1, 1) * warp_sums_bytes);
}

int width_for(int n, int clusters, int waves) {
  const int steps = ceil_div(ceil_div(n, std::max(clusters, 1) * waves), width_step);
  return std::clamp(steps, 1, max_width / width_step) * width_step;
}

Plan default_plan(int m, int n, int sm_count) {
  // Pairs of blocks halve what each must load of A, unless N is too wide for one wave of them.
  const bool tall = m > rows_per_consumer;
  const Plan pairs{width_for(n, sm_count / 2), tall ? 1 : 2, tall};
  if (pairs.width < max_width) return pairs;
  const Plan alone{width_for(n, sm_count)};
  return m <= max_rows(alone) ? alone : Plan{width_for(n, sm_count / 2, 2), 1, true};
}

std::vector<Plan> plans(const Plan& first) {
  std::vector<Plan> all{first};
  const auto add = [&](const Plan& plan) {
    if (name_of(plan) != name_of(first)) all.push_back(plan);
  };
  for (int width = width_step; width <= max_width; width += width_step) {
    for (int splits = 1; splits <= max_splits; splits *= 2) add({width, splits});
    add({width, 1, true});
    add({width, 2, false, 3});
    add({width, 1, true, 2});
  }
  return all;
}

std::string name_of(const Plan& plan) {
  return "decode width=" + std::to_string(plan.width) +
         (plan.halves ? " halves" : " splits=" + std::to_string(plan.splits)) +
         (plan.groups > 1 ? " groups=" + std::to_string(plan.groups) : "");
}

}  // namespace ladder::decode
