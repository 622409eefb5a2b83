#pragma once

#include <vector>

#include "common/core/grouped.hpp"
#include "common/tune/variant.hpp"

namespace ladder::grouped_gemm {

/// Computes a grouped product in fp16 or bf16, in one launch, with the fastest kernel that takes
/// the call. It takes any shape, stride and alignment, on any GPU from sm_80, and uses no
/// workspace.
template <typename T>
Status gemm(const GroupedGemm<T>& args, const Context& context);

/// Computes the same in block-scaled FP8, from sm_89.
Status gemm_fp8(const GroupedScaledGemm& args, const Context& context);

/// Lists the candidates for this call on this GPU, starting with the one that `gemm` picks.
template <typename T>
std::vector<Variant<GroupedGemm<T>>> variants(const GroupedGemm<T>& args);

/// Lists the candidates of `gemm_fp8` likewise.
std::vector<Variant<GroupedScaledGemm>> variants_fp8(const GroupedScaledGemm& args);

/// Computes what `gemm` does with the portable kernel, which takes every call.
template <typename T>
Status portable_gemm(const GroupedGemm<T>& args, const Context& context);

/// Computes what `gemm_fp8` does with the portable kernel, which takes every call.
Status portable_gemm_fp8(const GroupedScaledGemm& args, const Context& context);

Tiling tiling();

}  // namespace ladder::grouped_gemm
