#pragma once

#include <vector>

#include "common/core/device.hpp"
#include "common/core/fp8.hpp"
#include "common/core/workspace.hpp"
#include "common/tile/tensor_map.hpp"
#include "common/tune/variant.hpp"
#include "plan.hpp"

namespace ladder::fp8_wgmma {

/// Computes the block-scaled product with the given plan. `T` is e4m3, or fp16 for chapter 18's
/// precise mode. If the rows of A or B do not start on 16 bytes, it copies that operand to the
/// context's workspace first, and refuses if it cannot. C and the scales may have any alignment.
template <typename T>
Status run(const Plan& plan, const ScaledGemm<T>& args, const Context& context);

template <typename T>
bool needs_repack(const ScaledGemm<T>& args) {
  return !tma_can_address(args.a) || !tma_can_address(args.b);
}

/// Returns how much workspace the copies of these operands take, or 0 if this GPU cannot run the
/// kernel.
template <typename T>
std::size_t workspace_bytes(const Matrix<const T>& a, const Matrix<const T>& b) {
  return current_device().architecture == hopper ? repack_bytes(a) + repack_bytes(b) : 0;
}

/// Whether this GPU can run the kernel, and TMA can address these operands or their copies in the
/// workspace. Where it cannot, chapter 16's slower kernel computes the same product.
template <typename T>
bool can_run(const ScaledGemm<T>& args, const Context& context) {
  if (current_device().architecture != hopper) return false;
  if (!needs_repack(args)) return true;
  const Footprint a(args.a);
  const Footprint b(args.b);
  const Context usable =
      with_usable_workspace(context, {a, b, Footprint(args.a_scale.stored()),
                                      Footprint(args.b_scale.stored()), Footprint(args.c)});
  return usable.workspace_bytes >= workspace_bytes(args.a, args.b);
}

/// Returns how many of this kernel's clusters fit on the GPU, for the cost model.
tune::Machine machine();

template <typename T>
Problem problem_of(const ScaledGemm<T>& args) {
  return {args.c.rows, args.c.cols, ceil_div(args.a.cols, scale_block) * tiles_per_block<T>,
          machine()};
}

/// Computes the block-scaled product with the plan that the cost model chooses.
template <typename T>
Status gemm(const ScaledGemm<T>& args, const Context& context) {
  return run(choose(problem_of(args)), args, context);
}

inline std::vector<Variant<ScaledGemm<e4m3>>> variants(const ScaledGemm<e4m3>& args) {
  return variants_of<ScaledGemm<e4m3>>(plans(problem_of(args)));
}

inline Tiling tiling() { return {default_block_m, 128, scale_block, 5, 2}; }

}  // namespace ladder::fp8_wgmma
