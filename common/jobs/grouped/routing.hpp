/// @file
/// The shape of a mixture-of-experts layer, and the routing of its tokens to its experts.
#pragma once

#include <cstdint>
#include <vector>

#include "common/harness/data/shape.hpp"

namespace ladder {

enum class Routing : std::uint8_t {
  uniform,  ///< Each token picks top-k different experts, all equally likely.
  skewed,   ///< A sixteenth of the experts, or one, share half the rows; the others share the rest.
};

/// An ExpertsShape is a Shape that was written E × top-k × tokens × N × K.
struct ExpertsShape {
  /// Throws a refusal if the sizes do not make a layer.
  explicit ExpertsShape(const Shape& shape);

  int experts;
  int top_k;
  int tokens;
  int n;  ///< The rows of one expert's weights.
  int k;

  /// The rows of A and C: a token has one for each expert that it picks.
  [[nodiscard]] int m() const { return tokens * top_k; }
};

/// Returns how many rows each expert gets. It is random, but the same on every machine and run.
std::vector<int> group_sizes(const ExpertsShape& shape, Routing routing);

/// Returns how many experts get any row.
int used_experts(const ExpertsShape& shape, Routing routing);

/// Returns the ends of consecutive groups of these sizes.
std::vector<int> ends_of(std::vector<int> sizes);

}  // namespace ladder
