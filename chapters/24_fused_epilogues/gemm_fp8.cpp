/// @file
/// Chooses the kernel for a block-scaled FP8 product and its epilogue.

#include <type_traits>

#include "chapters/16_fp8_block_scaling/kernel.hpp"
#include "common/tune/memo.hpp"
#include "fp8_wgmma/kernel.hpp"
#include "kernel.hpp"

namespace ladder::fused_epilogues {
namespace {

/// Returns the plan that chapter 17's cost model likes best, of those that have a fused kernel.
template <bool gated>
fp8_wgmma::Plan choose(const ScaledGemm<e4m3>& product) {
  fp8_wgmma::Problem problem = fp8_wgmma::problem_of(product);
  problem.n = product.b.rows;  // With a gate, that is 2N.
  thread_local tune::Memo<fp8_wgmma::Problem, fp8_wgmma::Plan> memo;
  return memo.get(problem, [&] { return search(problem, fp8_wgmma::can_fuse<gated>); });
}

}  // namespace

template <typename T>
Status gemm_fp8(const FusedScaledGemm<T>& args, const Context& context) {
  if (const auto status = early_exit(args, context)) return *status;
  const ScaledGemm<e4m3> product = product_of(args);
  const bool gated = args.epilogue.gated();
  const bool use_wgmma =
      args.a.cols > 0 && fp8_wgmma::can_run(product, with_workspace_apart(context, args.epilogue));
  if (std::is_same_v<T, bf16> && !args.epilogue.adds() && !gated) {
    return use_wgmma ? fp8_wgmma::gemm(product, context) : block_scaling::gemm(product, context);
  }
  if (!use_wgmma) return block_scaling::gemm_fused(args, context);
  return fp8_wgmma::run_fused(gated ? choose<true>(product) : choose<false>(product), args,
                              context);
}

template Status gemm_fp8(const FusedScaledGemm<fp16>&, const Context&);
template Status gemm_fp8(const FusedScaledGemm<bf16>&, const Context&);

}  // namespace ladder::fused_epilogues
