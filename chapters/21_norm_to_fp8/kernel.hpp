#pragma once

#include "common/core/norm.hpp"

namespace ladder::norm_to_fp8 {

/// Adds, normalises and quantises in one kernel, from fp32 straight to e4m3. It takes any size,
/// stride and alignment, and `Context::pdl`.
Status add_rmsnorm_quantize(const AddNormQuantize& args, const Context& context);

/// Does the same with an optional residual and a weight offset. `T` is fp16 or bf16.
template <typename T>
Status rmsnorm_quantize(const WithOptions<AddNormToFp8<T>>& args, const Context& context);

/// Runs the second step of `norm_gemm`, the block-scaled product. It uses chapter 17's kernel where
/// the GPU and the layout allow it, and otherwise chapter 16's.
Status multiply(const ScaledGemm<e4m3>& args, const Context& context);

/// Runs the whole chain: `add_rmsnorm_quantize`, and then `multiply` on its result.
Status norm_gemm(const NormGemm& args, const Context& context);

}  // namespace ladder::norm_to_fp8
