#pragma once

#include "common/core/fp8.hpp"

namespace ladder::block_scaling {

/// Quantises to e4m3, with a scale for each block of `block_rows` × 128 values. `block_rows` is 1
/// or 128. Every scale is finite and positive. Infinities saturate, and NaN stays NaN.
template <int block_rows>
Status quantize(const Quantization<block_rows>& args, const Context& context);

/// Computes the block-scaled product, at any size and alignment.
Status gemm(const ScaledGemm<e4m3>& args, const Context& context);

Tiling tiling();

}  // namespace ladder::block_scaling
