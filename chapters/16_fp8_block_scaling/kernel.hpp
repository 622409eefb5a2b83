#pragma once

#include "common/core/fp8.hpp"

namespace ladder::block_scaling {

/// Quantises to e4m3, with a scale for each block of `block_rows` × 128 values. `block_rows` is 1
/// or 128. Every scale is finite and positive. NaN stays NaN. An infinity becomes NaN, and the rest
/// of its block 0. It takes `Context::pdl`.
template <int block_rows, typename T = bf16>
Status quantize(const Quantization<block_rows, T>& args, const Context& context);

/// Computes the block-scaled product, at any size and alignment.
Status gemm(const ScaledGemm<e4m3>& args, const Context& context);

Tiling tiling();

}  // namespace ladder::block_scaling
