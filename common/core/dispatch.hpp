/// @file
/// From a size that is chosen at run time to the template instance that was compiled for it.
#pragma once

#include <type_traits>

#include "common/core/status.hpp"

namespace ladder {

/// Calls `use(std::integral_constant<int, block_n>{})`, if `block_n` is one of `least`,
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
