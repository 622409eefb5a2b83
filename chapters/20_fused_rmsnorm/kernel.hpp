#pragma once

#include <vector>

#include "common/core/norm.hpp"
#include "common/tune/variant.hpp"
#include "plan.hpp"

namespace ladder::fused_rmsnorm {

/// Adds and normalises in one kernel, with fp32 arithmetic and one rounding. It takes any size,
/// stride and alignment, and `Context::pdl`. `T` is fp16 or bf16.
template <typename T>
Status add_rmsnorm(const AddNorm<T>& args, const Context& context);

/// Does what `add_rmsnorm` does, with an optional residual and a weight offset. `T` may also be
/// float.
template <typename T>
Status rmsnorm(const WithOptions<AddNorm<T>>& args, const Context& context);

/// Does what `add_rmsnorm` does, with the caller's plan.
template <typename T>
Status run(const Plan& plan, const AddNorm<T>& args, const Context& context);

template <typename T>
std::vector<Variant<AddNorm<T>>> variants(const AddNorm<T>& args) {
  return variants_of<AddNorm<T>>(plans(args.hidden.cols));
}

inline Tiling tiling() { return {1, warp_size * piece_size, 1}; }

}  // namespace ladder::fused_rmsnorm
