/// @file
/// Chapter 20: one kernel, each byte moved once.
///
/// Chapter 19 wrote the sum to memory and read it twice. Here it stays in registers, in fp32, while
/// the threads add up its squares. `normalize_row` in row.cuh does that work, and the kernel in
/// this file stores its result.

#include "kernel.hpp"
#include "row.cuh"

namespace ladder::fused_rmsnorm {
namespace {

template <typename T, typename Args, typename Group>
__global__ void __launch_bounds__(Group::launch_bound) norm_kernel(Args args, Group group) {
  normalize_row<T>(group, args,
                   [&](const auto& at, const Piece& y) { store_piece(args.out, at, y); });
}

template <typename T, typename Args>
Status launch_norm(const Plan& plan, const Args& args, const Context& context) {
  if (const auto status = early_exit(args)) return *status;
  return with_group(plan, args, args.out, [&]<typename Group>(const Group& group) {
    return launch<norm_kernel<T, Args, Group>>(grid_for(group, args.out.rows, context), context,
                                               args, group);
  });
}

}  // namespace

template <typename T>
Status run(const Plan& plan, const AddNorm<T>& args, const Context& context) {
  return launch_norm<T>(plan, args, context);
}

template <typename T>
Status add_rmsnorm(const AddNorm<T>& args, const Context& context) {
  return run(choose(args.hidden.cols), args, context);
}

template <typename T>
Status rmsnorm(const WithOptions<AddNorm<T>>& args, const Context& context) {
  if constexpr (!std::is_same_v<T, float>) {
    if (!args.uses_options()) return add_rmsnorm<T>(args, context);
  }
  return launch_norm<T>(choose(args.hidden.cols), args, context);
}

template Status run(const Plan&, const AddNorm<fp16>&, const Context&);
template Status run(const Plan&, const AddNorm<bf16>&, const Context&);
template Status add_rmsnorm(const AddNorm<fp16>&, const Context&);
template Status add_rmsnorm(const AddNorm<bf16>&, const Context&);
template Status rmsnorm(const WithOptions<AddNorm<fp16>>&, const Context&);
template Status rmsnorm(const WithOptions<AddNorm<bf16>>&, const Context&);
template Status rmsnorm(const WithOptions<AddNorm<float>>&, const Context&);

}  // namespace ladder::fused_rmsnorm
