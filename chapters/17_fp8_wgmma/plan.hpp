/// @file
/// How chapter 17 divides a product among the SMs, and the cost model that picks.
#pragma once

#include <string>
#include <vector>

#include "common/core/fp8.hpp"
#include "common/tile/swizzle.hpp"

namespace ladder::fp8_wgmma {

constexpr int rows_per_consumer = 64;
constexpr int block_m = 2 * rows_per_consumer;  ///< The usual height of a tile.
constexpr int min_width = 32;
constexpr int width_step = 16;
constexpr int max_width = 192;
constexpr int max_splits = 4;

/// The SM's registers, shared out: a consumer's thread gets this many.
__host__ __device__ constexpr int consumer_registers(int consumers) {
  return consumers == 2 ? 232 : 160;
}

/// Whether a thread has room for this many sets of sums, and 32 registers to work with.
__host__ __device__ constexpr bool sets_fit(int sets, int consumers, int width) {
  return sets * width / 2 + 32 <= consumer_registers(consumers);
}

constexpr int narrowest(int consumers) { return consumers == 2 ? min_width : 64; }
constexpr int widest(int consumers) { return consumers == 2 ? max_width : 144; }

/// The largest tile has no room for a whole set of partial sums, and is multiplied in two halves.
__host__ __device__ constexpr bool in_halves(int consumers, int width) {
  return !sets_fit(2, consumers, width);
}

/// A block computes tiles of `height()` × `width`. A cluster is pairs or splits, never both.
struct Plan {
  int width = 128;
  bool pairs = false;  ///< Two blocks, one above the other, multicast B as in chapter 13.
  int splits = 1;      ///< 1, 2 or 4 blocks each take a part of K, as in chapter 14.
  /// For the lesson's experiment alone: leave all of K to the tensor cores' own accumulator, and
  /// ignore the scales. It needs a width of 128 and two consumers.
  bool unpromoted = false;
  int consumers = 2;  ///< Or 3, without splits.

  /// Such a block's sums leave through where its stages were, so it cannot start another tile.
  [[nodiscard]] bool takes_one_tile() const { return splits > 1 || in_halves(consumers, width); }
  [[nodiscard]] int height() const { return consumers * rows_per_consumer; }
  [[nodiscard]] __host__ __device__ int cluster() const { return pairs ? 2 : splits; }
};

/// A product, with K counted in tiles of 128 bytes.
struct Sizes {
  int m;
  int n;
  int k_tiles;

  bool operator==(const Sizes&) const = default;
};

double estimate_us(const Plan& plan, const Sizes& sizes, int sm_count);

/// The plan with the least estimate. Each thread remembers its recent answers.
Plan choose(const Sizes& sizes, int sm_count);

/// Every plan, starting with the chosen one.
std::vector<Plan> plans(const Sizes& sizes, int sm_count);

std::string name_of(const Plan& plan);

}  // namespace ladder::fp8_wgmma
