/// @file
/// Chooses the kernel for a grouped product, from the little that the host knows of it.

#include <algorithm>
#include <string>

#include "common/core/device.hpp"
#include "common/tile/tensor_map.hpp"
#include "hopper/kernel.hpp"
#include "kernel.hpp"

namespace ladder::grouped_gemm {
namespace {

using wgmma::Plan;

template <typename Args>
bool can_use_wgmma(const Args& args) {
  return current_device().architecture == hopper && tma_can_address(args.a) &&
         tma_can_address(args.b);
}

/// Returns the plan for the routing that is to be expected. Any plan is right for any routing.
template <typename Args>
Plan choose(const Args& args) {
  const int rows = std::clamp(args.a.rows, 1, wgmma::widest<Args>);
  const std::int64_t weights = std::int64_t{min(args.a.rows, args.b.count)} * args.b.first.rows;
  return {weights <= 256 * current_device().sm_count ? 1 : 2, round_up(rows, wgmma::width_step)};
}

template <typename Args>
Status run(const Plan& plan, const Args& args, const Context& context) {
  if (const auto status = early_exit(args, context)) return *status;
  return wgmma::launch_plan(plan, args, context);
}

template <typename Args>
std::vector<Variant<Args>> list_variants(const Args& args,
                                         Status (*portable)(const Args&, const Context&)) {
  std::vector<Variant<Args>> variants;
  if (can_use_wgmma(args)) {
    std::vector<Plan> plans{choose(args)};
    for (const int consumers : {2, 1}) {
      for (const int max_width : {wgmma::widest<Args>, 32}) {
        if (Plan{consumers, max_width} != plans.front()) plans.push_back({consumers, max_width});
      }
    }
    for (const Plan& plan : plans) {
      variants.push_back({"consumers=" + std::to_string(plan.consumers) +
                              " width=" + std::to_string(plan.max_width),
                          [plan](const Args& call, const Context& context) {
                            return run(plan, call, context);
                          }});
    }
  }
  variants.push_back({"portable", portable});
  return variants;
}

}  // namespace

template <typename T>
Status gemm(const GroupedGemm<T>& args, const Context& context) {
  return can_use_wgmma(args) ? run(choose(args), args, context) : portable_gemm(args, context);
}

Status gemm_fp8(const GroupedScaledGemm& args, const Context& context) {
  return can_use_wgmma(args) ? run(choose(args), args, context) : portable_gemm_fp8(args, context);
}

template <typename T>
std::vector<Variant<GroupedGemm<T>>> variants(const GroupedGemm<T>& args) {
  return list_variants(args, portable_gemm<T>);
}

std::vector<Variant<GroupedScaledGemm>> variants_fp8(const GroupedScaledGemm& args) {
  return list_variants(args, portable_gemm_fp8);
}

template Status gemm(const GroupedGemm<fp16>&, const Context&);
template Status gemm(const GroupedGemm<bf16>&, const Context&);
template std::vector<Variant<GroupedGemm<fp16>>> variants(const GroupedGemm<fp16>&);
template std::vector<Variant<GroupedGemm<bf16>>> variants(const GroupedGemm<bf16>&);

}  // namespace ladder::grouped_gemm
