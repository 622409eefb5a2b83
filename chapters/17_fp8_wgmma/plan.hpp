/// @file
/// How chapter 17 divides a product among the SMs, and the cost model that picks the plan.
#pragma once

#include <numeric>
#include <string>
#include <vector>

#include "coefficients.hpp"
#include "common/core/fp8.hpp"
#include "common/tile/swizzle.hpp"
#include "common/tune/machine.hpp"

namespace ladder::fp8_wgmma {

constexpr int rows_per_consumer = 64;
constexpr int default_block_m = 2 * rows_per_consumer;  ///< With the usual two consumers.
constexpr int block_n_step = 16;
constexpr int max_splits = 4;
constexpr int subtile_cols = swizzle_cols;  ///< The columns of C in each TMA store.

/// A K tile is 128 bytes, so a block of 128 values that share a scale is one tile of FP8, or two of
/// fp16.
template <typename T>
constexpr int tiles_per_block = scale_block * sizeof(T) / swizzle_row_bytes;

/// Returns the columns in a segment: a run of a tile's columns that always shares one scale of B. A
/// tile may straddle blocks of B's scales, but only at a boundary between segments.
constexpr int segment_of(int block_n) { return std::gcd(block_n, scale_block / 2); }

/// Whether a product has so few rows that its time is mostly that of reading B from memory once.
constexpr bool streams_weights(int m) { return m <= default_block_m; }

/// The registers that `setmaxnreg` gives each thread of a consumer.
__host__ __device__ constexpr int consumer_registers(int consumers) {
  return consumers == 3 ? 160 : 232;
}

/// Whether a consumer's thread has registers for a stage's scales: 32, beside its two accumulators.
/// An accumulator of 64 × `block_n` takes `block_n / 2` in each of 128 threads. Only 192×144 has
/// fewer left.
__host__ __device__ constexpr bool scales_fit(int consumers, int block_n) {
  return block_n + 32 <= consumer_registers(consumers);
}

/// The range of `block_n` that a plan may have, in steps of `block_n_step`.
constexpr int min_block_n(int consumers) { return consumers == 3 ? 64 : 32; }
constexpr int max_block_n(int consumers) {
  return consumers == 1 ? 128 : consumers == 2 ? 192 : 144;
}

/// Whether a tile is so large that shared memory has no room to stage it beside enough stages. Only
/// 192×144 is.
__host__ __device__ constexpr bool fills_shared_memory(int consumers, int block_n) {
  return consumers * rows_per_consumer * block_n > 192 * 128;
}

/// A plan says how to run one product. Each block computes tiles of `block_m()` × `block_n`. The
/// blocks of a cluster either multicast B or split K, never both.
struct Plan {
  int block_n = 128;
  /// Two blocks, one above the other in C, share each tile of B by multicast, as in chapter 13.
  bool multicast = false;
  int splits = 1;  ///< Split-K: 1, 2 or 4 blocks each take a part of K, as in chapter 14.
  /// Skips promotion, for the lesson's experiment alone: the tensor cores accumulate all of K, and
  /// the scales are ignored. It needs a `block_n` of 128 and two consumers.
  bool unpromoted = false;
  int consumers = 2;  ///< The consumer warpgroups that have rows: 1, 2, or 3 if K is not split.

  /// Whether each block computes a single tile, and so is not persistent. Such a block's epilogue
  /// reuses the shared memory of the stages, so the producers cannot load another tile meanwhile.
  [[nodiscard]] bool takes_one_tile() const {
    return splits > 1 || fills_shared_memory(consumers, block_n);
  }
  [[nodiscard]] __host__ __device__ int block_m() const { return consumers * rows_per_consumer; }
  [[nodiscard]] __host__ __device__ int cluster() const { return multicast ? 2 : splits; }
  /// The rows of C that a cluster computes.
  [[nodiscard]] int cluster_m() const { return multicast ? 2 * block_m() : block_m(); }
  /// Whether the last tiles may move up, to end at C's last row. With more than two splits they may
  /// not, because the order in which a row's partials are added depends on its place in the tile.
  [[nodiscard]] bool may_move_rows() const { return splits <= 2; }

  bool operator==(const Plan&) const = default;
};

/// Refuses a plan for which there is no kernel.
Status check(const Plan& plan);

/// A Problem is all that the cost model knows of a product and of the GPU.
struct Problem {
  int m;
  int n;
  int k_tiles;  ///< K, counted in tiles of 128 bytes.
  tune::Machine machine;

  bool operator==(const Problem&) const = default;
};

/// Returns every plan that the cost model and the tuner may choose.
std::vector<Plan> candidates(const Problem& problem);

/// The cost model: estimates the plan's time in microseconds, or infinity if its clusters do not
/// fit.
double estimate_us(const Coefficients& c, const Problem& problem, const Plan& plan);

/// Returns the candidate with the least estimate, of those that are `allowed`.
Plan search(const Problem& problem, bool (*allowed)(const Plan&));

/// Returns the candidate with the least estimate. Each host thread remembers its recent answers.
Plan choose(const Problem& problem);

/// Returns the candidates, starting with the chosen one.
std::vector<Plan> plans(const Problem& problem);

/// Returns the plan's variant name, such as "width=144 pairs" or "width=128 splits=1 consumers=3".
/// In a name, "width" is `block_n` and "pairs" is `multicast`.
std::string name_of(const Plan& plan);

}  // namespace ladder::fp8_wgmma
