/// @file
/// Chapter 15: one entry point, and the best of the earlier kernels for every shape.

#include <type_traits>

#include "chapters/08_tensor_cores/kernel.hpp"
#include "chapters/10_async_copies/kernel.hpp"
#include "chapters/13_persistent_clusters/kernel.hpp"
#include "chapters/14_decode/kernel.hpp"
#include "common/core/device.hpp"
#include "common/tile/tensor_map.hpp"
#include "common/tune/memo.hpp"
#include "kernel.hpp"

namespace ladder::production {
namespace {

/// Describes this call, on the current GPU, as a Problem.
template <typename T>
Problem problem_of(const GemmNT<T>& args) {
  return {args.c.rows,
          args.c.cols,
          args.a.cols,
          std::is_same_v<T, fp16>,
          tma_can_address(args.a) && tma_can_address(args.b),
          tma_can_address(args.c),
          current_device().architecture,
          decode::machine()};
}

template <typename T>
Status run(Portable kernel, const GemmNT<T>& args, const Context& context) {
  if (kernel == Portable::async_copies) return async_copies::gemm(args, context);
  if constexpr (std::is_same_v<T, fp16>) {
    if (kernel == Portable::tensor_cores) return tensor_cores::gemm(args, context);
  } else {
    if (kernel == Portable::plain) return plain_gemm(args, context);
  }
  return Status::refused("the chosen kernel does not take this element type");
}

}  // namespace

template <typename T>
Status run(const Choice& choice, const GemmNT<T>& args, const Context& context) {
  return std::visit([&](const auto& plan) { return run(plan, args, context); }, choice.plan);
}

template <typename T>
Status gemm(const GemmNT<T>& args, const Context& context) {
  if (const auto status = early_exit(args, context)) return *status;
  thread_local tune::Memo<Problem, Choice> memo;
  const Problem problem = problem_of(args);
  return run(memo.get(problem, [&] { return choose(problem); }), args, context);
}

template <typename T>
std::vector<Variant<GemmNT<T>>> variants(const GemmNT<T>& args) {
  return variants_of<GemmNT<T>>(choices_to_tune(problem_of(args)));
}

Tiling tiling() { return persistent_clusters::tiling(); }

template Status gemm(const GemmNT<fp16>&, const Context&);
template Status gemm(const GemmNT<bf16>&, const Context&);
template Status run(const Choice&, const GemmNT<fp16>&, const Context&);
template Status run(const Choice&, const GemmNT<bf16>&, const Context&);
template std::vector<Variant<GemmNT<fp16>>> variants(const GemmNT<fp16>&);
template std::vector<Variant<GemmNT<bf16>>> variants(const GemmNT<bf16>&);

}  // namespace ladder::production
