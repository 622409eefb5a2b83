#pragma once

#include <vector>

#include "common/core/device.hpp"
#include "common/core/fp8.hpp"
#include "common/tile/tensor_map.hpp"
#include "common/tune/variant.hpp"
#include "plan.hpp"

namespace ladder::fp8_wgmma {

/// Computes the block-scaled product with the given plan. The rows of A and B must be aligned to 16
/// bytes, but C and the scales need not. `T` is e4m3, or fp16 for chapter 18's precise mode.
template <typename T>
Status run(const Plan& plan, const ScaledGemm<T>& args, const Context& context);

/// Whether this GPU can run the kernel, and TMA can address these operands. Where it cannot,
/// chapter 16's slower kernel computes the same product.
inline bool can_run(const ScaledGemm<e4m3>& args) {
  return current_device().architecture == hopper && tma_can_address(args.a) &&
         tma_can_address(args.b);
}

/// Returns how many of this kernel's clusters fit on the GPU, for the cost model.
tune::Machine machine();

template <typename T>
Sizes sizes_of(const ScaledGemm<T>& args) {
  return {args.c.rows, args.c.cols, ceil_div(args.a.cols, swizzle_row_bytes / sizeof(T))};
}

/// Computes the block-scaled product with the plan that the cost model chooses.
template <typename T>
Status gemm(const ScaledGemm<T>& args, const Context& context) {
  return run(choose(sizes_of(args), machine()), args, context);
}

inline std::vector<Variant<ScaledGemm<e4m3>>> variants(const ScaledGemm<e4m3>& args) {
  return variants_of<ScaledGemm<e4m3>>(plans(sizes_of(args), machine()));
}

inline Tiling tiling() { return {default_block_m, 128, scale_block, 5, 2}; }

}  // namespace ladder::fp8_wgmma
