/// @file
/// Chapter 24's entry point for fp16 and bf16: chapter 15's dispatch, to the fused kernels.

#include <cstdint>
#include <type_traits>

#include "chapters/15_production_shapes/kernel.hpp"
#include "choice.hpp"
#include "common/tile/tensor_map.hpp"
#include "common/tune/memo.hpp"
#include "hopper/kernel.hpp"
#include "kernel.hpp"
#include "portable/kernel.hpp"

namespace ladder::fused_epilogues {
namespace {

template <typename T>
bool is_plain(const FusedGemm<T>& args) {
  return !args.epilogue.adds() && !args.epilogue.gated();
}

template <typename T>
Problem problem_of(const FusedGemm<T>& args, std::size_t workspace_bytes) {
  AnyGemm<T> whole = args;
  whole.c.cols = args.b_is_kn ? args.b.cols : args.b.rows;
  production::Problem product = production::problem_of(whole, workspace_bytes);
  if (args.epilogue.gated()) product.tma_writes_output = tma_can_store(args.c);
  return {product, args.epilogue.gated(), tma_can_address(args.epilogue.residual)};
}

Choice remembered_choice(const Problem& problem) {
  thread_local tune::Memo<Problem, Choice, 32> memo;
  return memo.get(problem, [&] { return choose(problem); });
}

/// Runs a plan of any kernel that has fused epilogues.
template <typename T, typename Plan>
Status run_plan(const Plan& plan, const FusedGemm<T>& args, const Context& context) {
  if constexpr (std::is_same_v<Plan, tile_scheduling::Plan>) {
    return args.epilogue.gated() ? run_gating(plan, args, context)
                                 : run_adding(plan, args, context);
  } else if constexpr (std::is_same_v<Plan, decode::Plan> || std::is_same_v<Plan, portable::Plan>) {
    return run_fused(plan, args, context);
  } else {
    return basic_gemm(args, context);
  }
}

/// Runs a choice on checked arguments, with a workspace that is large enough for it.
template <typename T>
Status run(const Choice& choice, FusedGemm<T> args, Context context) {
  if (choice.repack) {
    if (const Status status = production::repack_inputs<T>(args, context); !status.ok()) {
      return status;
    }
  }
  return std::visit([&](const auto& plan) { return run_plan(plan, args, context); }, choice.plan);
}

/// Runs a choice that a caller made, and so checks everything first.
template <typename T>
Status run_variant(const Choice& choice, const FusedGemm<T>& args, const Context& lent) {
  if (const auto status = early_exit(args, lent)) return *status;
  if (args.a.cols == 0) return basic_gemm(args, lent);
  const Context context = with_workspace_apart(lent, args.epilogue);
  const std::size_t usable = usable_workspace(args, context);
  if (production::workspace_bytes(problem_of(args, usable).product, choice) > usable) {
    return Status::refused("the chosen plan needs a larger workspace");
  }
  return run(choice, args, context);
}

}  // namespace

template <typename T>
Status gemm(const FusedGemm<T>& args, const Context& context) {
  if (const auto status = early_exit(args, context)) return *status;
  if (is_plain(args)) {
    return args.b_is_kn ? production::gemm_nn<T>({args.a, args.b, args.c}, context)
                        : production::gemm<T>({args.a, args.b, args.c}, context);
  }
  if (args.a.cols == 0) return basic_gemm(args, context);
  Problem problem = problem_of(args, SIZE_MAX);
  const Choice best = remembered_choice(problem);
  const std::size_t needed = production::workspace_bytes(problem.product, best);
  if (needed == 0) return run(best, args, context);
  const Context apart = with_workspace_apart(context, args.epilogue);
  problem.product.workspace_bytes = usable_workspace(args, apart);
  return run(needed <= problem.product.workspace_bytes ? best : remembered_choice(problem), args,
             apart);
}

template <typename T>
std::size_t workspace_bytes(const FusedGemm<T>& args) {
  if (is_plain(args)) return production::workspace_bytes<T>(args);
  if (args.c.empty() || args.a.cols <= 0) return 0;
  const Problem problem = problem_of(args, SIZE_MAX);
  return production::workspace_bytes(problem.product, remembered_choice(problem));
}

template <typename T>
std::vector<Variant<FusedGemm<T>>> variants(const FusedGemm<T>& args) {
  std::vector<Variant<FusedGemm<T>>> all;
  for (const Choice& choice : choices_to_tune(problem_of(args, SIZE_MAX))) {
    const auto launch = [choice](const FusedGemm<T>& call, const Context& context) {
      return run_variant(choice, call, context);
    };
    const bool basic = std::holds_alternative<production::Fixed>(choice.plan);
    all.push_back({basic ? "basic" : name_of(choice), launch, "", std::nullopt});
  }
  return all;
}

template Status gemm(const FusedGemm<fp16>&, const Context&);
template Status gemm(const FusedGemm<bf16>&, const Context&);
template std::size_t workspace_bytes(const FusedGemm<fp16>&);
template std::size_t workspace_bytes(const FusedGemm<bf16>&);
template std::vector<Variant<FusedGemm<fp16>>> variants(const FusedGemm<fp16>&);
template std::vector<Variant<FusedGemm<bf16>>> variants(const FusedGemm<bf16>&);

}  // namespace ladder::fused_epilogues
