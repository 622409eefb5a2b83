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
constexpr int max_splits = 8;
constexpr int max_groups = 64;
constexpr int rows_per_consumer = 64;

/// The pipeline holds at most this many K tiles. With more loads in flight, memory was slower.
constexpr int max_k_tiles = 16;

/// The pipeline has at most this many stages. If more K tiles fit, each stage holds two.
constexpr int max_stages = 11;

/// A plan says how the product is divided. A cluster takes a strip of `block_n` rows of the
/// weights, B, and every row of the activations, A, so that no weight is read twice. Its blocks
/// divide that work by split-K or by multicast, never both.
struct Plan {
  int block_n = block_n_step;
  int splits = 1;          ///< 1, 2, 4 or 8 blocks each take a part of K, and add their partials.
  bool multicast = false;  ///< Two blocks each take half of M, and multicast the weights.
  /// M is cut into at least this many groups of rows, and each group has its own cluster for every
  /// strip. Each of those reads the strip again, so more than one group pays only where N is too
  /// narrow to fill the GPU, or M too tall for one cluster's registers.
  int groups = 1;

  /// Returns the number of blocks in a cluster.
  [[nodiscard]] __host__ __device__ int cluster() const { return multicast ? 2 : splits; }
};

/// Returns how many consumers' accumulators fit in an SM's registers, with room left to work.
__host__ __device__ constexpr int max_consumers(int block_n) {
  if (block_n <= 128) return 4;
  return block_n <= 192 ? 3 : 2;
}

/// The sizes that follow from a plan when A has `m` rows: a block's tile, and the layout of its
/// shared memory.
struct Geometry {
  Geometry(const Plan& plan, int m);

  int groups;        ///< The plan's groups, or more if M needs them.
  int block_m;       ///< The rows of A in each block.
  int consumers;     ///< The consumer warpgroups in each block.
  int a_bytes;       ///< The size of A's part of a K tile. The weights' part follows it.
  int k_tile_bytes;  ///< The size of both parts together.
  /// A stage holds this many K tiles, 1 or 2. Two ask memory for 256 bytes of a row at once, and
  /// halve the waiting at barriers. But the consumers then hold more of the pipeline, so a stage
  /// has one where shared memory is short.
  int stage_k_tiles;
  int stage_bytes;
  int stages;
  int storage_bytes;  ///< The room for the stages, which the split-K partials reuse afterwards.
};

/// Returns the smallest `block_n` with which `clusters` clusters cover N in `waves` waves, or
/// `max_block_n` if none is large enough.
int block_n_for(int n, int clusters, int waves = 1);

/// Chooses a plan by a rule of thumb. Chapter 15 uses a cost model instead.
Plan default_plan(int m, int n, int sm_count);

/// Lists the plans that are offered as variants, starting with `first`.
std::vector<Plan> plans(const Plan& first);

/// Returns the plan's variant name, in which `width` is `block_n` and `halves` is `multicast`.
std::string name_of(const Plan& plan);

}  // namespace ladder::decode
