/// @file
/// Dispatch from a size that is chosen at run time to the template instance compiled for it.
#pragma once

#include <type_traits>

#include "common/core/status.hpp"

namespace ladder {

/// Turns the run-time `block_n` into a compile-time constant, by calling
/// `use(std::integral_constant<int, block_n>{})`. Refuses a `block_n` that is not one of `least`,
/// `least + step`, ... `most`.
template <int least, int step, int most, typename Use>
Status with_block_n(int block_n, const Use& use) {
  if (block_n == most) return use(std::integral_constant<int, most>{});
  if constexpr (most > least) {
    return with_block_n<least, step, most - step>(block_n, use);
  } else {
    return Status::refused("no kernel was compiled for the plan's tile width");
  }
}

}  // namespace ladder
