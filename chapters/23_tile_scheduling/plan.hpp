/// @file
/// How chapter 23 divides a product among the SMs.
///
/// As in chapter 13, `mma_a` and `mma_b` are the MMA's A and B operands: the call's A and B, or
/// with `swap_ab` its B and A. A tile has `block_m` rows of `mma_a` and `block_n` rows of `mma_b`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "common/core/device.hpp"
#include "common/core/integer.hpp"
#include "common/tile/swizzle.hpp"
#include "common/tune/machine.hpp"

namespace ladder::tile_scheduling {

constexpr int block_k = swizzle_cols;
constexpr int max_cluster = 8;
constexpr int max_stages = 16;

/// A tile is cut into slabs of 64 rows, the height of one wgmma. Each consumer takes one slab, but
/// in a tall tile, which has four, two consumers take two each.
constexpr int slab_rows = 64;
constexpr int tall_block_m = 4 * slab_rows;

/// Kernels are compiled for each `block_n` in steps of 16 up to `fine_block_n`, and from there on
/// in steps of 8. Those for tall tiles start at `fine_block_n`.
constexpr int min_block_n = 16;
constexpr int fine_block_n = 64;

/// Returns the widest tile of this height whose accumulator fits in an SM's registers.
__host__ __device__ constexpr int max_block_n(int block_m) {
  if (block_m == tall_block_m) return 176;
  return block_m == 3 * slab_rows ? 192 : 256;
}

/// The epilogue stores each slab in subtiles of this many columns.
constexpr int subtile_cols = 32;
constexpr int subtile_bytes = slab_rows * subtile_cols * 2;

/// Returns the most consumers that a tile of this width can have. A kernel is compiled for that
/// many, and can be launched with fewer.
__host__ __device__ constexpr int max_consumers(int slabs, int block_n) {
  return slabs == 1 && block_n <= max_block_n(3 * slab_rows) ? 3 : 2;
}

/// Returns the registers that `setmaxnreg` gives each consumer thread of such a kernel.
__host__ __device__ constexpr int consumer_registers(int slabs, int block_n) {
  return max_consumers(slabs, block_n) == 3 ? 160 : 232;
}

/// Returns how many subtiles of a finished tile fit in the registers that the next tile's
/// accumulator leaves a consumer.
__host__ __device__ constexpr int held_subtiles(int slabs, int block_n) {
  constexpr int working_registers = 40;
  constexpr int subtile_registers = subtile_cols / 4;
  const int spare = consumer_registers(slabs, block_n) - slabs * block_n / 2 - working_registers;
  return min(slabs * ceil_div(block_n, subtile_cols), spare / subtile_registers);
}

/// Without clusters, about 16 consecutive blocks land in one GPC, where their requests for the same
/// line can be merged. They have the most in common if their tiles make a square of this side.
constexpr int gpc_side = 4;

/// Where the blocks that split K add up their partials.
enum class Partials : std::uint8_t {
  cluster,    ///< In distributed shared memory. There are 1, 2, 4 or 8 splits.
  workspace,  ///< In global memory, by a second kernel. There may be any number of splits.
};

/// A plan is a tile, a cluster of such tiles, and a number of parts into which K is split.
struct Plan {
  int block_m = 128;  ///< 64, 128, 192 or 256.
  int block_n = 256;
  int cluster_m = 2;  ///< This many tiles, one above the other, multicast their common `mma_b`.
  int cluster_n = 1;  ///< This many tiles, side by side, multicast their common `mma_a`.
  int splits = 1;
  Partials partials = Partials::cluster;
  bool swap_ab = true;

  [[nodiscard]] __host__ __device__ int slabs() const { return block_m / slab_rows; }
  [[nodiscard]] __host__ __device__ int consumer_slabs() const {
    return block_m == tall_block_m ? 2 : 1;
  }
  [[nodiscard]] __host__ __device__ int consumers() const {
    return block_m == tall_block_m ? 2 : slabs();
  }
  [[nodiscard]] __host__ __device__ int cluster_splits() const {
    return partials == Partials::cluster ? splits : 1;
  }
  /// Returns the number of blocks in a cluster.
  [[nodiscard]] int cluster() const { return cluster_m * cluster_n * cluster_splits(); }

  bool operator==(const Plan&) const = default;
};

/// Returns the smallest `block_n` of at least `cols` for which a tile of this height is compiled,
/// or 0 if there is none.
int block_n_for(int block_m, int cols);

/// Returns why no kernel can run this plan, or null if one can.
const char* flaw_of(const Plan& plan);

/// A Schedule says how a plan's tiles for an M×N product fill a machine. The machine must have room
/// for one of the plan's clusters.
struct Schedule {
  Schedule(const Plan& plan, int m, int n, const tune::Machine& machine);

  int mma_a_rows;
  int mma_b_rows;
  int clusters_m;  ///< This many clusters' tiles cover `mma_a`,
  int clusters_n;  ///< and this many cover `mma_b`.
  /// Consecutive tiles run along the operand with fewer rows, and so share rows of the larger one.
  /// Blocks that start together are placed together, and L2 can often answer them as one. A single
  /// wave of many small tiles is instead walked in strips across the larger operand.
  bool a_is_inner;
  int group;  ///< The scheduler walks C in groups of this many tiles along the inner operand.
  std::int64_t waves;
  /// The clusters in the grid: with split-K, one for each piece of work. Otherwise they are
  /// persistent, and are the fewest that finish in as many waves as a full GPU would need.
  std::int64_t clusters;
  std::size_t workspace_bytes;  ///< The size of the partials, if they go through the workspace.
};

/// The layout of a block's shared memory, which follows from the plan.
struct Geometry {
  /// A `persistent` block takes more than one tile.
  Geometry(const Plan& plan, bool persistent);

  int stage_bytes;  ///< A stage holds a K tile of `mma_a`, and then one of `mma_b`.
  int stages;
  /// Each consumer has this many subtile buffers after the stages. A block's last tile needs none,
  /// because the stages are free by then.
  int buffers;
  int storage_bytes;  ///< The stages and the buffers together.
};

/// Returns the plan's variant name, such as "tiles 192x144 cluster=1x2 splits=1 swapped".
std::string name_of(const Plan& plan);

}  // namespace ladder::tile_scheduling
