/// @file
/// What changes when a norm's arguments are a `WithOptions`. The test is made at compile time,
/// because with few rows every instruction shows: the kernels without options have no trace of
/// them.
#pragma once

#include "common/core/norm.hpp"

namespace ladder::fused_rmsnorm {

/// Returns whether there is a residual to add.
template <typename Args>
__device__ bool has_residual(const Args& args) {
  return !HasOptions<Args> || args.residual.data != nullptr;
}

/// Returns weight_offset + weight. It is written as a subtraction so that a weight of −0 keeps its
/// sign when the offset is 0.
template <typename Args>
__device__ float offset_weight(const Args& args, float weight) {
  if constexpr (HasOptions<Args>) {
    return weight - (0 - args.weight_offset);
  } else {
    return weight;
  }
}

}  // namespace ladder::fused_rmsnorm
