/// @file
/// Chapter 17's FP8 product with a fused epilogue, for Hopper.
#pragma once

#include "chapters/17_fp8_wgmma/kernel.hpp"
#include "chapters/24_fused_epilogues/fp8/kernel.hpp"

namespace ladder::fp8_wgmma {

/// Returns whether the fused kernels are compiled for the plan's tile. To save compile time, they
/// have only the tiles that chapter 17's cost model would miss most on the layers of language
/// models.
template <bool gated>
constexpr bool can_fuse(const Plan& plan) {
  const int n = plan.block_n;
  if (plan.consumers == 3) return !gated && n == 128;
  return n == 32 || n == 64 || n == 128 || n == 192 || (!gated && n == 160);
}

/// Computes the block-scaled product and its epilogue with the given plan, and repacks as `run`
/// does. A gated call is planned as the plain product with all 2N rows of B. K must be above 0.
template <typename C>
Status run_fused(const Plan& plan, const FusedScaledGemm<C>& args, const Context& context);

}  // namespace ladder::fp8_wgmma
