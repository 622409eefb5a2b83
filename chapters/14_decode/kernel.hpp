#pragma once

#include <vector>

#include "common/core/device.hpp"
#include "common/core/gemm.hpp"
#include "common/tune/machine.hpp"
#include "common/tune/variant.hpp"
#include "plan.hpp"

namespace ladder::decode {

/// Computes C = A·Bᵀ in fp16 or bf16, with fp32 accumulation, divided as the plan says. C may have
/// any alignment.
template <typename T>
Status run(const Plan& plan, const GemmNT<T>& args, const Context& context);

/// Returns how many of this kernel's clusters fit on the GPU, for chapter 15's cost model.
tune::Machine machine();

template <typename T>
Plan default_plan(const GemmNT<T>& args) {
  return default_plan(args.c.rows, args.c.cols, current_device().sm_count);
}

/// Computes C = A·Bᵀ with the default plan, which is made for M up to 256 and correct for any M.
template <typename T>
Status gemm(const GemmNT<T>& args, const Context& context) {
  return run(default_plan(args), args, context);
}

template <typename T>
std::vector<Variant<GemmNT<T>>> variants(const GemmNT<T>& args) {
  return variants_of<GemmNT<T>>(plans(default_plan(args)));
}

inline Tiling tiling() {
  return {4 * rows_per_consumer, 4 * block_n_step, block_k, max_k_tiles, 2};
}

}  // namespace ladder::decode
