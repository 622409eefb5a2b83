/// @file
/// Chapter 14's kernel for few rows, with each of the fused epilogues.

#define LADDER_TEMPLATES_ONLY
#include "chapters/14_decode/kernel.cu"
#include "common/tile/epilogue.cuh"
#include "kernel.hpp"

namespace ladder::decode {

template <typename T>
Status run_fused(const Plan& plan, const FusedGemm<T>& args, const Context& context) {
  const GemmNT<T> product{args.a, args.b, args.c};
  return with_plan(plan, [&](auto block_n) {
    if constexpr (has_fused(std::is_same_v<T, fp16>, block_n)) {
      return with_epilogue(args, [&](const auto& epilogue) {
        return launch_strips<decltype(block_n)::value>(plan, product, context, epilogue);
      });
    } else {
      return Status::refused("no fused kernel was compiled for the plan's strip");
    }
  });
}

template Status run_fused(const Plan&, const FusedGemm<fp16>&, const Context&);
template Status run_fused(const Plan&, const FusedGemm<bf16>&, const Context&);

}  // namespace ladder::decode
