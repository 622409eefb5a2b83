/// @file
/// Chapter 15: one entry point, and the best kernel for every shape.

#include <cstdint>
#include <type_traits>

#include "chapters/08_tensor_cores/kernel.hpp"
#include "chapters/10_async_copies/kernel.hpp"
#include "chapters/13_persistent_clusters/kernel.hpp"
#include "chapters/14_decode/kernel.hpp"
#include "chapters/23_tile_scheduling/kernel.hpp"
#include "common/core/device.hpp"
#include "common/tile/tensor_map.hpp"
#include "common/tune/memo.hpp"
#include "kernel.hpp"

namespace ladder::production {
namespace {

/// Returns the cost model's choice. The recent ones are kept, for the calls that a model repeats.
Choice remembered_choice(const Problem& problem) {
  thread_local tune::Memo<Problem, Choice, 32> memo;
  return memo.get(problem, [&] { return choose(problem); });
}

template <typename T>
Status run(Fixed kernel, const GemmNT<T>& args, const Context& context) {
  if (kernel == Fixed::async_copies) return async_copies::gemm(args, context);
  if constexpr (std::is_same_v<T, fp16>) {
    if (kernel == Fixed::tensor_cores) return tensor_cores::gemm(args, context);
  }
  return Status::refused("the chosen kernel does not take this element type");
}

/// Runs a plan of any kernel. Only chapter 23 and this chapter's own kernels take a B that is K×N.
template <typename T, typename Plan>
Status run_plan(const Plan& plan, const AnyGemm<T>& args, const Context& context) {
  if constexpr (std::is_same_v<Plan, tile_scheduling::Plan> ||
                std::is_same_v<Plan, portable::Plan>) {
    return run(plan, args, context);
  } else {
    if constexpr (std::is_same_v<Plan, Fixed>) {
      if (plan == Fixed::plain) return plain_gemm(args, context);
    }
    if (args.b_is_kn) return Status::refused("the chosen kernel does not take a B that is K×N");
    return run(plan, GemmNT<T>{args.a, args.b, args.c}, context);
  }
}

template <typename T>
Status any_gemm(const AnyGemm<T>& args, const Context& context) {
  if (const auto status = early_exit(args, context)) return *status;
  // The best choice usually fits the workspace, so it is looked up first. A caller that has asked
  // how much workspace to lend has already put it in the memo.
  Problem problem = problem_of(args, SIZE_MAX);
  Choice choice = remembered_choice(problem);
  if (const std::size_t needed = workspace_bytes(problem, choice); needed > 0) {
    problem.workspace_bytes = usable_workspace(args, context);
    if (needed > problem.workspace_bytes) choice = remembered_choice(problem);
  }
  return run(choice, args, context);
}

template <typename T, typename Args>
std::vector<Variant<Args>> any_variants(const Args& args) {
  std::vector<Variant<Args>> all;
  for (const Choice& choice : choices_to_tune(problem_of<T>(args, SIZE_MAX))) {
    all.push_back({name_of(choice), [choice](const Args& call, const Context& context) {
                     return run<T>(choice, call, context);
                   }});
  }
  return all;
}

}  // namespace

template <typename T>
Problem problem_of(const AnyGemm<T>& args, std::size_t workspace_bytes) {
  const Device& device = current_device();
  const int m = args.c.rows;
  const int n = args.c.cols;
  const int k = args.a.cols;
  return {.m = m,
          .n = n,
          .k = k,
          .is_fp16 = std::is_same_v<T, fp16>,
          .b_is_kn = args.b_is_kn,
          .repack_bytes = repack_bytes(args.a) + repack_bytes(args.b),
          .inputs_half_aligned =
              portable::rows_half_aligned(args.a) && portable::rows_half_aligned(args.b),
          .tma_writes_output = tma_can_address(args.c),
          .workspace_bytes = std::min(workspace_bytes, gemm_workspace_bound(m, n, k)),
          .architecture = device.architecture,
          .machine = device.architecture == hopper ? tile_scheduling::machine()
                                                   : tune::machine_of(device)};
}

template <typename T>
Status run(const Choice& choice, const AnyGemm<T>& given, const Context& lent) {
  AnyGemm<T> args = given;
  Context context = lent;
  if (choice.repack) {
    if (const auto status = early_exit(args, context)) return *status;
    // A refusal writes nothing, so the whole need is checked before the first launch.
    const std::size_t usable = usable_workspace(args, context);
    if (workspace_bytes(problem_of(args, usable), choice) > usable) {
      return Status::refused("repacking the inputs needs a larger workspace");
    }
    if (const Status status = repack_inputs(args, context); !status.ok()) return status;
  }
  return std::visit([&](const auto& plan) { return run_plan(plan, args, context); }, choice.plan);
}

template <typename T>
Status gemm(const GemmNT<T>& args, const Context& context) {
  return any_gemm<T>(args, context);
}

template <typename T>
Status gemm_nn(const GemmNN<T>& args, const Context& context) {
  return any_gemm<T>(args, context);
}

template <typename T>
std::size_t workspace_bytes(const AnyGemm<T>& args) {
  if (args.c.empty() || args.a.cols <= 0) return 0;
  const Problem problem = problem_of(args, SIZE_MAX);
  return workspace_bytes(problem, remembered_choice(problem));
}

template <typename T>
std::vector<Variant<GemmNT<T>>> variants(const GemmNT<T>& args) {
  return any_variants<T>(args);
}

template <typename T>
std::vector<Variant<GemmNN<T>>> variants_nn(const GemmNN<T>& args) {
  return any_variants<T>(args);
}

Tiling tiling() { return persistent_clusters::tiling(); }

template Status gemm(const GemmNT<fp16>&, const Context&);
template Status gemm_nn(const GemmNN<fp16>&, const Context&);
template Status run(const Choice&, const AnyGemm<fp16>&, const Context&);
template Problem problem_of(const AnyGemm<fp16>&, std::size_t);
template std::size_t workspace_bytes(const AnyGemm<fp16>&);
template std::vector<Variant<GemmNT<fp16>>> variants(const GemmNT<fp16>&);
template std::vector<Variant<GemmNN<fp16>>> variants_nn(const GemmNN<fp16>&);

template Status gemm(const GemmNT<bf16>&, const Context&);
template Status gemm_nn(const GemmNN<bf16>&, const Context&);
template Status run(const Choice&, const AnyGemm<bf16>&, const Context&);
template Problem problem_of(const AnyGemm<bf16>&, std::size_t);
template std::size_t workspace_bytes(const AnyGemm<bf16>&);
template std::vector<Variant<GemmNT<bf16>>> variants(const GemmNT<bf16>&);
template std::vector<Variant<GemmNN<bf16>>> variants_nn(const GemmNN<bf16>&);

}  // namespace ladder::production
