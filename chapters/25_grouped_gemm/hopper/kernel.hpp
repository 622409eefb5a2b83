/// @file
/// The plans of chapter 25's Hopper kernel, and its launcher.
#pragma once

#include <type_traits>

#include "common/core/grouped.hpp"

#ifndef X_STEP
#define X_STEP 8
#endif
#ifndef X_MAX
#define X_MAX 192
#endif
#ifndef X_MAX8
#define X_MAX8 112
#endif
#include <cstdlib>
inline int knob(const char* name, int value) {
  const char* text = std::getenv(name);
  return text ? std::atoi(text) : value;
}

namespace ladder::grouped_gemm::wgmma {

template <typename Args>
constexpr bool is_scaled = std::is_same_v<Args, GroupedScaledGemm>;

/// A tile's tokens are wgmma's N, its width, which comes in multiples of this.
constexpr int width_step = X_STEP;

/// The widest tile. In 16 bits, four stages of it fill shared memory. In FP8 the limit is a
/// consumer's registers, which also hold a partial accumulator and the tokens' scales.
template <typename Args>
constexpr int widest = is_scaled<Args> ? X_MAX8 : X_MAX;

/// A Plan is the little that the host can choose without knowing the groups.
struct Plan {
  int consumers;  ///< 1 or 2. Each multiplies 128 rows of an expert's weights.
  int max_width;  ///< A stage has room for this many tokens. Narrower stages are more.

  bool operator==(const Plan&) const = default;
};

/// Launches the kernel for arguments that `early_exit` has passed. It refuses operands that TMA
/// cannot address.
template <typename Args>
Status launch_plan(const Plan& plan, const Args& args, const Context& context);

}  // namespace ladder::grouped_gemm::wgmma
