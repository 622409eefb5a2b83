/// @file
/// Chapter 15's portable kernel with a fused epilogue, from sm_80 on.
#pragma once

#include "chapters/15_production_shapes/portable/plan.hpp"
#include "common/core/epilogue.hpp"

namespace ladder::portable {

/// Returns whether `run_fused` has a kernel for the plan's tile and this call. `half_aligned` says
/// that the rows of both A and B start on 8 bytes.
inline bool can_fuse(const Plan& plan, bool b_is_kn, bool half_aligned, bool /*gated*/) {
  return tiles.at(plan.tile).general || (half_aligned && !b_is_kn);
}

/// Computes the product and its epilogue, divided as the plan says. A gated call is planned as the
/// plain product with all 2N rows of B, so it takes `workspace_bytes(plan, m, 2 * n)`. K is not 0,
/// and the workspace overlaps none of the epilogue's operands.
template <typename T>
Status run_fused(const Plan& plan, const FusedGemm<T>& args, const Context& context);

}  // namespace ladder::portable
