#pragma once

#include <vector>

#include "common/core/epilogue.hpp"
#include "common/tune/variant.hpp"

namespace ladder::fused_epilogues {

/// Computes the product and its epilogue in fp16 or bf16, with the fastest kernel for the shape. It
/// takes what chapter 15's `gemm` does: any shape, stride and alignment, on any GPU from sm_75.
template <typename T>
Status gemm(const FusedGemm<T>& args, const Context& context);

/// Returns how much workspace `gemm` would use for this call, which is often none.
template <typename T>
std::size_t workspace_bytes(const FusedGemm<T>& args);

/// Lists the candidates for this call on this GPU, starting with the one that `gemm` picks.
template <typename T>
std::vector<Variant<FusedGemm<T>>> variants(const FusedGemm<T>& args);

/// Computes the same with this chapter's own kernel, which takes every call, K = 0 too. It is what
/// `gemm` runs on sm_75.
template <typename T>
Status basic_gemm(const FusedGemm<T>& args, const Context& context);

/// Computes the block-scaled FP8 product and its epilogue, from sm_89. It uses chapter 17's kernel
/// where the GPU and the layout allow it, and otherwise chapter 16's.
template <typename T>
Status gemm_fp8(const FusedScaledGemm<T>& args, const Context& context);

Tiling tiling();

}  // namespace ladder::fused_epilogues
