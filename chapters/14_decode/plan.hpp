/// @file
/// How chapter 14 divides a product among the SMs.
#pragma once

#include <string>
#include <vector>

#include "common/tile/swizzle.hpp"

namespace ladder::decode {

constexpr int block_n_step = 16;
constexpr int max_block_n = 256;
constexpr int block_k = swizzle_cols;
constexpr int max_k_tiles = 16;  ///< In the ring. With more on their way, memory was slower.
constexpr int max_stages = 11;   ///< A ring with room for more K tiles pairs them up.
constexpr int max_splits = 8;
constexpr int max_groups = 64;
constexpr int rows_per_consumer = 64;

/// A cluster takes a strip of `block_n` rows of the weights, B, and every row of the activations,
/// A, so that no weight is read twice. Its blocks divide the work in one of two ways, never both.
struct Plan {
  int block_n = block_n_step;
  int splits = 1;          ///< 1, 2, 4 or 8 blocks each take a part of K, and add up their sums.
  bool multicast = false;  ///< Two blocks each take half of M, and multicast the weights.
  /// The fewest clusters to share out M among. Each reads the strip again, so more than one pays
  /// only where N is too narrow to fill the GPU, or M too tall for one cluster's registers.
  int groups = 1;

  [[nodiscard]] __host__ __device__ int cluster() const { return multicast ? 2 : splits; }
};

/// The sums of this many warpgroups fit in an SM's registers, with room to work.
__host__ __device__ constexpr int max_consumers(int block_n) {
  if (block_n <= 128) return 4;
  return block_n <= 192 ? 3 : 2;
}

/// What follows from a plan for an A of `m` rows.
struct Geometry {
  Geometry(const Plan& plan, int m);

  int groups;
  int block_m;  ///< Of A in each block.
  int consumers;
  int a_bytes;  ///< Of one K tile; its weights follow.
  int k_tile_bytes;
  /// K tiles in a stage. Two ask memory for 256 bytes of a row at once, with half the waiting at
  /// barriers. But they also tie up more of the ring, so it is one where that is short of room.
  int stage_k_tiles;
  int stage_bytes;
  int stages;
  int storage_bytes;  ///< The stages, and later the partial sums, which take their place.
};

/// The narrowest tile with which `clusters` clusters cover N in `waves` waves, within the limits.
int block_n_for(int n, int clusters, int waves = 1);

/// This chapter's rule of thumb. Chapter 15 has a cost model.
Plan default_plan(int m, int n, int sm_count);

/// Every plan, starting with `first`.
std::vector<Plan> plans(const Plan& first);

std::string name_of(const Plan& plan);

}  // namespace ladder::decode
