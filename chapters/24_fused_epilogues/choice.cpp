#include "choice.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "chapters/15_production_shapes/cost_model.hpp"
#include "common/core/device.hpp"
#include "hopper/kernel.hpp"
#include "portable/kernel.hpp"

namespace ladder::fused_epilogues {
namespace {

using Plan = decltype(Choice::plan);

/// The variants include this many of chapter 23's plans.
constexpr int tiled_plans_to_tune = 16;

// Each `fused` returns the plan with the next wider tile that has a fused kernel, or else with the
// widest, or nothing.

std::optional<Plan> fused(const Problem& problem, decode::Plan plan, bool /*repack*/) {
  while (!decode::has_fused(problem.product.is_fp16, plan.block_n)) {
    plan.block_n += decode::block_n_step;
  }
  return plan;
}

std::optional<Plan> fused(const Problem& problem, tile_scheduling::Plan plan, bool /*repack*/) {
  using namespace tile_scheduling;
  const production::Problem& product = problem.product;
  const bool ups_aligned = !product.b_is_kn || product.n / 2 % vector_size<fp16> == 0;
  if (problem.gated ? !can_gate(plan) || !ups_aligned : !problem.tma_loads_residual) {
    return std::nullopt;
  }
  const int wanted = plan.block_n;
  std::optional<Plan> found;
  for (plan.block_n = block_n_for(plan.block_m, plan.swap_ab ? 1 : subtile_cols); plan.block_n > 0;
       plan.block_n = block_n_for(plan.block_m, plan.block_n + 1)) {
    if (!has_fused(product.is_fp16, plan.consumer_slabs(), plan.block_n, problem.gated)) continue;
    found = plan;
    if (plan.block_n >= wanted) break;
  }
  return found;
}

std::optional<Plan> fused(const Problem& problem, const portable::Plan& plan, bool repack) {
  const production::Problem& product = problem.product;
  if (!can_fuse(plan, product.b_is_kn, repack || product.inputs_half_aligned, problem.gated)) {
    return std::nullopt;
  }
  return plan;
}

/// Chapter 23's tiles include chapter 13's, and the kernels with fixed tiles have no epilogue.
template <typename Other>
std::optional<Plan> fused(const Problem& /*problem*/, const Other& /*plan*/, bool /*repack*/) {
  return std::nullopt;
}

/// Returns what the choices are ranked by: the plain product's estimate, corrected for a gate in a
/// narrow tall tile, which measured a few percent slower than that.
double cost(const Problem& problem, const Choice& choice) {
  const auto* plan = std::get_if<tile_scheduling::Plan>(&choice.plan);
  const bool narrow = problem.gated && plan != nullptr && plan->swap_ab && plan->block_n < 112;
  return (narrow ? 1.04 : 1) * discount(problem.product, choice) *
         estimate_us({}, problem.product, choice);
}

/// Returns the fused candidates for a GPU of this architecture, the fastest first.
std::multimap<double, Choice> ranked(Problem problem, int architecture) {
  production::Problem& product = problem.product;
  product.architecture = architecture;
  const std::size_t room =
      std::min(product.workspace_bytes, product.repack_bytes + max_partials_bytes);
  std::multimap<double, Choice> all;
  std::vector<Choice> plans = candidates(product);
  // Without chapter 23's tiles a large product would have no Hopper plan, so it gets wide strips.
  if (!problem.tma_loads_residual && architecture == hopper && !product.b_is_kn && product.m > 0 &&
      product.n > 0) {
    plans.push_back({decode::Plan{decode::max_block_n, 1, true}, product.repack_bytes > 0});
  }
  for (const Choice& plain : plans) {
    const auto widen = [&](const auto& plan) { return fused(problem, plan, plain.repack); };
    const std::optional<Plan> plan = std::visit(widen, plain.plan);
    if (!plan) continue;
    const Choice choice{*plan, plain.repack};
    if (workspace_bytes(product, choice) > room) continue;  // A wider tile has larger partials.
    all.emplace(cost(problem, choice), choice);
  }
  return all;
}

/// Returns the architecture whose candidates are this GPU's portable ones.
int portable_architecture(const Problem& problem) {
  return std::min(problem.product.architecture, production::ampere);
}

}  // namespace

Choice choose(const Problem& problem) {
  for (const int architecture : {problem.product.architecture, portable_architecture(problem)}) {
    const auto all = ranked(problem, architecture);
    if (!all.empty()) return all.begin()->second;
  }
  return {production::Fixed::plain};
}

std::vector<Choice> choices_to_tune(const Problem& problem) {
  std::vector<Choice> all;
  std::set<std::string> names;
  int tiled = 0;
  const auto add = [&](const Choice& choice) {
    if (!names.insert(name_of(choice)).second) return;
    const bool is_tiled = std::holds_alternative<tile_scheduling::Plan>(choice.plan);
    if (!is_tiled || ++tiled <= tiled_plans_to_tune) all.push_back(choice);
  };
  for (const int architecture : {problem.product.architecture, portable_architecture(problem)}) {
    for (const auto& [us, choice] : ranked(problem, architecture)) add(choice);
  }
  add({production::Fixed::plain});
  return all;
}

}  // namespace ladder::fused_epilogues
