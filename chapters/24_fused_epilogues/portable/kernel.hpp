/// @file
/// Chapter 15's portable kernel with a fused epilogue, from sm_80 on.
#pragma once

#include "chapters/15_production_shapes/portable/plan.hpp"
#include "common/core/epilogue.hpp"

namespace ladder::portable {

/// Returns whether the fused kernel is compiled for this tile and layout. It takes long to compile,
/// so only the usual layout has many tiles, and each of the others has a small and a large one.
constexpr bool is_fused(const Tile& tile, bool b_is_kn, bool half_aligned) {
  const auto is = [&](int block_m, int block_n) {
    return tile.block_m == block_m && tile.block_n == block_n;
  };
  if (is(16, 64) || is(64, 128)) return true;
  return half_aligned && !b_is_kn && (is(16, 32) || is(32, 64) || is(128, 128));
}

/// Returns whether `run_fused` has a kernel for the plan's tile and this call. `half_aligned` says
/// that the rows of both A and B start on 8 bytes.
inline bool can_fuse(const Plan& plan, bool b_is_kn, bool half_aligned, bool /*gated*/) {
  return is_fused(tiles.at(plan.tile), b_is_kn, half_aligned);
}

/// Computes the product and its epilogue, divided as the plan says. A gated call is planned as the
/// plain product with all 2N rows of B, so it takes `workspace_bytes(plan, m, 2 * n)`. K is not 0,
/// and the workspace overlaps none of the epilogue's operands.
template <typename T>
Status run_fused(const Plan& plan, const FusedGemm<T>& args, const Context& context);

}  // namespace ladder::portable
