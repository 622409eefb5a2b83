/// @file
/// The plans of chapter 25's Hopper kernel, and its launcher.
#pragma once

#include <type_traits>

#include "common/core/grouped.hpp"

namespace ladder::grouped_gemm::wgmma {

template <typename Args>
constexpr bool is_scaled = std::is_same_v<Args, GroupedScaledGemm>;

/// A tile's width is its number of tokens, rounded up to a multiple of this, as wgmma's N must be.
constexpr int width_step = 8;

/// The widest tile. In 16 bits, four stages of it fill shared memory. In FP8 the limit is a
/// consumer's registers, which also hold a partial accumulator.
template <typename Args>
constexpr int widest = is_scaled<Args> ? 128 : 192;

/// A consumer multiplies this many rows of an expert's weights.
constexpr int consumer_rows = 128;

constexpr int max_consumers = 2;
constexpr int max_stages = 8;

/// A Plan is the little that the host can choose without knowing the groups.
struct Plan {
  int consumers;
  int max_width;  ///< A stage has room for this many tokens.
  int stages;     ///< The pipeline has fewer if shared memory cannot hold these.

  bool operator==(const Plan&) const = default;
};

/// Launches the kernel for arguments that `early_exit` has passed. It refuses operands that TMA
/// cannot address.
template <typename Args>
Status launch_plan(const Plan& plan, const Args& args, const Context& context);

}  // namespace ladder::grouped_gemm::wgmma
