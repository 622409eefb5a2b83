/// @file
/// Chapter 16's FP8 product with a fused epilogue, from sm_89 on.
#pragma once

#include "common/core/epilogue.hpp"

namespace ladder {

/// Returns the call without its epilogue. C is typed as bf16 whichever 16-bit type it has, which is
/// enough for all that asks only where C lies.
template <typename C>
ScaledGemm<e4m3> product_of(const FusedScaledGemm<C>& args) {
  const Matrix<bf16> c{reinterpret_cast<bf16*>(args.c.data), args.c.rows, args.c.cols,
                       args.c.stride};
  return {args.a, args.b, args.a_scale, args.b_scale, c};
}

}  // namespace ladder

namespace ladder::block_scaling {

/// Computes the block-scaled product and its epilogue at any size and alignment, K = 0 too.
template <typename C>
Status gemm_fused(const FusedScaledGemm<C>& args, const Context& context);

}  // namespace ladder::block_scaling
