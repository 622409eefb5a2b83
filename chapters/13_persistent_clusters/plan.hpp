/// @file
/// The tile shapes that chapter 13's kernel is compiled for.
#pragma once

#include <string>
#include <vector>

#include "common/core/device.hpp"
#include "common/tile/swizzle.hpp"

namespace ladder::persistent_clusters {

/// The kernel multiplies `height` rows of a left operand by `width` rows of a right one.
constexpr int height = 128;
constexpr int min_width = 32;
constexpr int width_step = 8;
constexpr int max_width = 256;
constexpr int block_k = swizzle_cols;
constexpr int cluster = 2;

struct Plan {
  int width = max_width;
  /// Take B as the left operand and A as the right, and transpose each tile on its way to C. The
  /// width then divides M, in fine steps. Unswapped, it must be `max_width`.
  bool swapped = false;
};

/// The epilogue's part of shared memory: two buffers of 64×64 16-bit elements for each consumer.
constexpr int epilogue_bytes = 32 << 10;

/// The pipeline has as many stages as fit in the shared memory that the epilogue leaves.
__host__ __device__ constexpr int stage_count(int width) {
  return (hopper_tile_bytes - epilogue_bytes) / ((height + width) * swizzle_row_bytes);
}

/// Every plan, the default first.
inline std::vector<Plan> plans() {
  std::vector<Plan> all(1);
  for (int width = max_width; width >= min_width; width -= width_step) all.push_back({width, true});
  return all;
}

inline std::string name_of(const Plan& plan) {
  return "persistent width=" + std::to_string(plan.width) + (plan.swapped ? " swapped" : "");
}

}  // namespace ladder::persistent_clusters
