#pragma once

#include <vector>

#include "common/core/gemm.hpp"
#include "common/tune/variant.hpp"
#include "plan.hpp"

namespace ladder::persistent_clusters {

/// Computes C = A·Bᵀ in fp16 or bf16, with fp32 accumulation and the tiles that the plan names.
template <typename T>
Status run(const Plan& plan, const GemmNT<T>& args, const Context& context);

/// Computes C = A·Bᵀ with the default plan, whose 128×256 tiles suit large problems.
template <typename T>
Status gemm(const GemmNT<T>& args, const Context& context) {
  return run(Plan{}, args, context);
}

template <typename T>
std::vector<Variant<GemmNT<T>>> variants(const GemmNT<T>& /*args*/) {
  return variants_of<GemmNT<T>>(plans());
}

inline Tiling tiling() {
  return {block_m, max_block_n, block_k, stage_count(max_block_n), cluster};
}

}  // namespace ladder::persistent_clusters
