/// @file
/// The tile shapes that chapter 13's kernel is compiled for.
#pragma once

#include <string>
#include <vector>

#include "common/core/device.hpp"
#include "common/tile/swizzle.hpp"

namespace ladder::persistent_clusters {

/// A block's tile is `block_m` rows of the MMA's A operand times `block_n` rows of its B operand.
/// `block_m` is fixed, and a plan chooses `block_n` from the range below.
constexpr int block_m = 128;
constexpr int min_block_n = 32;
constexpr int block_n_step = 8;
constexpr int max_block_n = 256;
constexpr int block_k = swizzle_cols;
constexpr int cluster = 2;  ///< The blocks in a cluster.

/// The scheduler walks C in groups of this many rows of cluster tiles. A wave of 64 clusters then
/// works on a square of C, 2048 on a side.
constexpr int group_m = 8;

/// One choice of tile, and of which matrix is which operand of the MMA.
struct Plan {
  int block_n = max_block_n;
  /// Whether to swap A and B: the call's B becomes the MMA's A operand, the call's A becomes its B
  /// operand, and the epilogue transposes each tile. `block_n` then runs along M, and can be fitted
  /// to it in fine steps. Without the swap, `block_n` must be `max_block_n`.
  bool swap_ab = false;
};

/// The epilogue's part of shared memory: two buffers of 64×64 16-bit elements for each consumer.
constexpr int epilogue_bytes = 32 << 10;

/// The pipeline has as many stages as fit in the shared memory that the epilogue leaves.
__host__ __device__ constexpr int stage_count(int block_n) {
  return (hopper_tile_bytes - epilogue_bytes) / ((block_m + block_n) * swizzle_row_bytes);
}

/// Lists every plan, the default first.
inline std::vector<Plan> plans() {
  std::vector<Plan> all(1);
  for (int block_n = max_block_n; block_n >= min_block_n; block_n -= block_n_step) {
    all.push_back({block_n, true});
  }
  return all;
}

/// Returns the plan's variant name, in which `width` is `block_n` and `swapped` is `swap_ab`.
inline std::string name_of(const Plan& plan) {
  return "persistent width=" + std::to_string(plan.block_n) + (plan.swap_ab ? " swapped" : "");
}

}  // namespace ladder::persistent_clusters
