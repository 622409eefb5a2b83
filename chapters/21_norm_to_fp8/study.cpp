/// @file
/// What fusing buys: the same work by chapters 20 and 16, and each stage on its own.

#include "chapters/16_fp8_block_scaling/kernel.hpp"
#include "chapters/20_fused_rmsnorm/kernel.hpp"
#include "common/jobs/norm_gemm/binding.hpp"
#include "kernel.hpp"

namespace ladder::norm_to_fp8 {
namespace {

/// The bf16 result, which the fused kernel never stores.
Matrix<bf16> normalized(const NormGemm& args, const Context& context) {
  const Matrix<const bf16>& hidden = args.norm.hidden;
  return {static_cast<bf16*>(context.workspace), hidden.rows, hidden.cols, hidden.cols};
}

Status normalize(const NormGemm& args, const Context& context) {
  const AddNormQuantize& norm = args.norm;
  return fused_rmsnorm::add_rmsnorm<bf16>(
      {norm.hidden, norm.residual, norm.weight, normalized(args, context), norm.new_residual,
       norm.epsilon},
      context);
}

Status quantize(const NormGemm& args, const Context& context) {
  return block_scaling::quantize<1>(
      {normalized(args, context).read_only(), args.norm.values, args.norm.scales}, context);
}

Status unfused(const NormGemm& args, const Context& context) {
  const Status status = normalize(args, context);
  return status.ok() ? quantize(args, context) : status;
}

Status fused(const NormGemm& args, const Context& context) {
  return add_rmsnorm_quantize(args.norm, context);
}

Status product(const NormGemm& args, const Context& context) {
  return multiply(args.product(), context);
}

}  // namespace

const Job& chain_job() {
  const auto part = [](const char* name, auto* launcher) {
    return Kernel{name, erase_types<NormGemm>(launcher)};
  };
  static const Kernel both = part("unfused", unfused);
  static const auto job =
      make_norm_gemm_job(both, {part("norm", normalize), part("quantise", quantize), both,
                                part("fused", fused), part("product", product)});
  return *job;
}

}  // namespace ladder::norm_to_fp8
