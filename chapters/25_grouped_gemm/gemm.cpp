/// @file
/// Chooses the kernel for a grouped product, from the little that the host knows of it.

#include <algorithm>
#include <string>

#include "common/core/device.hpp"
#include "common/tile/tensor_map.hpp"
#include "hopper/kernel.hpp"
#include "kernel.hpp"

namespace ladder::grouped_gemm {
namespace wgmma {  // `variants_of` looks for these two in the plan's namespace.

static std::string name_of(const Plan& plan) {
  return "consumers=" + std::to_string(plan.consumers) +
         " width=" + std::to_string(plan.max_width) + " stages=" + std::to_string(plan.stages);
}

template <typename Args>
static Status run(const Plan& plan, const Args& args, const Context& context) {
  if (const auto status = early_exit(args, context)) return *status;
  return launch_plan(plan, args, context);
}

}  // namespace wgmma

namespace {

using wgmma::Plan;

template <typename Args>
bool can_use_wgmma(const Args& args) {
  return current_device().architecture == hopper && tma_can_address(args.a) &&
         tma_can_address(args.b);
}

/// Above this many rows an expert, tiles of two consumers are faster, because they load each token
/// half as often. FP8 needs the second sooner, to multiply while the first one promotes.
template <typename Args>
constexpr int one_consumer_rows = wgmma::is_scaled<Args> ? 32 : 96;

/// Memory reaches its full speed with about this many bytes of weights on their way. More measured
/// slower.
constexpr double bytes_in_flight = 11 << 20;

/// Returns the plan that suits an even routing. Any plan gives the right product for any routing.
template <typename Args>
Plan choose(const Args& args) {
  const int experts = std::max(min(args.a.rows, args.b.count), 1);
  const int rows = std::max(ceil_div(args.a.rows, experts), 1);
  const double sms = current_device().sm_count;
  const auto tiles = [&](int consumers) {
    return 1.0 * experts * ceil_div(rows, wgmma::widest<Args>) *
           std::max(ceil_div(args.b.first.rows, consumers * wgmma::consumer_rows), 1);
  };
  const int consumers = rows <= one_consumer_rows<Args> || tiles(1) <= sms ? 1 : 2;
  const int weights_bytes = consumers * wgmma::consumer_rows * swizzle_row_bytes;
  const double stages = bytes_in_flight / weights_bytes / std::min(tiles(consumers), sms);
  const int least_stages = rows <= 64 ? 3 : 4;  // Wide tiles need one more, to cover the epilogue.
  return {consumers, round_up(std::clamp(args.a.rows, 1, wgmma::widest<Args>), wgmma::width_step),
          std::clamp(static_cast<int>(stages), least_stages, wgmma::max_stages)};
}

template <typename Args>
std::vector<Variant<Args>> list_variants(const Args& args,
                                         Status (*portable)(const Args&, const Context&)) {
  std::vector<Variant<Args>> variants;
  if (can_use_wgmma(args)) {
    std::vector<Plan> plans{choose(args)};
    for (const int consumers : {2, 1}) {
      for (const Plan& plan : {Plan{consumers, wgmma::widest<Args>, 4}, Plan{consumers, 64, 5}}) {
        if (plan != plans.front()) plans.push_back(plan);
      }
    }
    variants = variants_of<Args>(plans);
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
