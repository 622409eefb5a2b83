/// @file
/// How chapter 17 divides a product among the SMs, and the cost model that picks the plan.
#pragma once

#include <string>
#include <vector>

#include "common/core/fp8.hpp"
#include "common/tile/swizzle.hpp"
#include "common/tune/machine.hpp"

namespace ladder::fp8_wgmma {

constexpr int rows_per_consumer = 64;
constexpr int default_block_m = 2 * rows_per_consumer;  ///< With the usual two consumers.
constexpr int block_n_step = 16;
constexpr int max_splits = 4;

/// The registers that `setmaxnreg` gives each thread of a consumer.
__host__ __device__ constexpr int consumer_registers(int consumers) {
  return consumers == 2 ? 232 : 160;
}

/// Whether a consumer's thread has registers for `count` accumulators, and 32 more to work with.
/// An accumulator of 64 × `block_n` takes `block_n / 2` registers in each of 128 threads.
__host__ __device__ constexpr bool accumulators_fit(int count, int consumers, int block_n) {
  return count * block_n / 2 + 32 <= consumer_registers(consumers);
}

/// The range of `block_n` for which kernels are compiled, in steps of `block_n_step`.
constexpr int min_block_n(int consumers) { return consumers == 2 ? 32 : 64; }
constexpr int max_block_n(int consumers) { return consumers == 2 ? 192 : 144; }

/// Whether the registers lack room for a whole partial accumulator beside the main one. Such a tile
/// is multiplied in two parts along N, each of `block_n / 2` columns. Only 192×144 needs that.
__host__ __device__ constexpr bool needs_two_parts(int consumers, int block_n) {
  return !accumulators_fit(2, consumers, block_n);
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
  int consumers = 2;  ///< The consumer warpgroups in a block: 2, or 3 if K is not split.

  /// Whether each block computes a single tile, and so is not persistent. Such a block's epilogue
  /// reuses the shared memory of the stages, so the producers cannot load another tile meanwhile.
  [[nodiscard]] bool takes_one_tile() const {
    return splits > 1 || needs_two_parts(consumers, block_n);
  }
  [[nodiscard]] int block_m() const { return consumers * rows_per_consumer; }
  [[nodiscard]] __host__ __device__ int cluster() const { return multicast ? 2 : splits; }
};

/// The sizes of a product, with K counted in tiles of 128 bytes.
struct Sizes {
  int m;
  int n;
  int k_tiles;

  bool operator==(const Sizes&) const = default;
};

/// The cost model: estimates the plan's time in microseconds, or infinity if its clusters do not
/// fit.
double estimate_us(const Plan& plan, const Sizes& sizes, const tune::Machine& machine);

/// Returns the plan with the least estimate. Each host thread remembers its recent answers.
Plan choose(const Sizes& sizes, const tune::Machine& machine);

/// Returns every plan, starting with the chosen one.
std::vector<Plan> plans(const Sizes& sizes, const tune::Machine& machine);

/// Returns the plan's variant name, such as "width=144 pairs" or "width=128 splits=1 consumers=3".
/// In a name, "width" is `block_n` and "pairs" is `multicast`.
std::string name_of(const Plan& plan);

}  // namespace ladder::fp8_wgmma
