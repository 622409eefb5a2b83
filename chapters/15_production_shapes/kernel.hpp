#pragma once

#include <vector>

#include "choice.hpp"
#include "common/core/gemm.hpp"
#include "common/tune/variant.hpp"

namespace ladder::production {

/// Computes C = A·Bᵀ in fp16 or bf16, with fp32 accumulation, for any shape, stride and alignment,
/// on any GPU from sm_75. It needs no tuning and no workspace, but some products are faster with
/// one.
template <typename T>
Status gemm(const GemmNT<T>& args, const Context& context);

/// Computes C = A·B, with B stored K×N, as `gemm` does.
template <typename T>
Status gemm_nn(const GemmNN<T>& args, const Context& context);

/// Returns how much workspace the fastest choice for this call would use, which is often none.
template <typename T>
std::size_t workspace_bytes(const AnyGemm<T>& args);

/// Describes this call, on the current GPU and with this much usable workspace, as a Problem.
template <typename T>
Problem problem_of(const AnyGemm<T>& args, std::size_t workspace_bytes);

/// Computes the product with the kernel and plan that the caller chose.
template <typename T>
Status run(const Choice& choice, const AnyGemm<T>& given, const Context& lent);

/// Lists the candidates for this call on this GPU, starting with the one that `gemm` picks.
template <typename T>
std::vector<Variant<GemmNT<T>>> variants(const GemmNT<T>& args);

template <typename T>
std::vector<Variant<GemmNN<T>>> variants_nn(const GemmNN<T>& args);

Tiling tiling();

/// Computes the product without tensor cores. It is the fallback on sm_75, for bf16 and for a B
/// that is K×N.
template <typename T>
Status plain_gemm(const AnyGemm<T>& args, const Context& context);

/// Copies the inputs that TMA cannot read to the workspace, as `repack` in common/tile says.
template <typename T>
Status repack_inputs(AnyGemm<T>& args, Context& context);

}  // namespace ladder::production
