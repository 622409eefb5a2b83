/// @file
/// What changes when a norm's arguments are a `WithOptions`. The test is made at compile time,
/// because with few rows every instruction shows: the kernels without options have no trace of
/// them.
#pragma once

#include "common/core/norm.hpp"
#include "piece.cuh"

namespace ladder::fused_rmsnorm {

/// Loads a piece of the residual. If there is no residual it loads nothing, and returns −0, which
/// is the one number whose addition changes no value: +0 would turn a −0 into +0.
template <typename T, typename Args, bool aligned>
__device__ PackedPiece<T> load_residual_piece(const Args& args, const PiecePlace<aligned>& at) {
  if constexpr (HasOptions<Args>) {
    PackedPiece<T> piece;
    for (std::uint32_t& word : piece.words) word = sizeof(T) == 2 ? 0x80008000 : 0x80000000;
    if (args.residual.data != nullptr) piece = load_piece(args.residual, at);
    return piece;
  } else {
    return load_piece(args.residual, at);
  }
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
