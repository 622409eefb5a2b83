#pragma once

#include <vector>

#include "choice.hpp"
#include "common/core/gemm.hpp"
#include "common/tune/variant.hpp"

namespace ladder::production {

/// Computes C = A·Bᵀ in fp16 or bf16, with fp32 accumulation, for any shape, stride and alignment,
/// on any GPU from sm_75. It needs no workspace and no tuning.
template <typename T>
Status gemm(const GemmNT<T>& args, const Context& context);

/// Computes C = A·Bᵀ with the kernel and plan that the caller chose.
template <typename T>
Status run(const Choice& choice, const GemmNT<T>& args, const Context& context);

/// Lists the candidates for this call on this GPU, starting with the one that `gemm` picks.
template <typename T>
std::vector<Variant<GemmNT<T>>> variants(const GemmNT<T>& args);

Tiling tiling();

/// Computes C = A·Bᵀ without tensor cores. It is the fallback for a GPU whose tensor cores do not
/// take bf16.
Status plain_gemm(const GemmNT<bf16>& args, const Context& context);

}  // namespace ladder::production
