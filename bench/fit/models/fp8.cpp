/// @file
/// Describes chapter 17's cost model.

#include "bench/fit/model.hpp"
#include "chapters/17_fp8_wgmma/kernel.hpp"
#include "common/jobs/fp8/binding.hpp"

namespace ladder::fit::fp8 {
namespace {

using fp8_wgmma::Coefficients;

/// Draws a product that cuBLASLt's block scales take too, so that it has a baseline.
Product draw(Random& random) {
  Product product = draw_product(
      random, {.few_rows = 5, .middle = 6, .narrow = 8, .long_k = 1, .most_flops = 5e11});
  product.m = round_up(product.m, 4);
  product.k = round_up(product.k, scale_block);
  return product;
}

std::vector<Candidate> candidates(const Product& product, const Card& card) {
  const fp8_wgmma::Problem problem{product.m, product.n, ceil_div(product.k, scale_block),
                                   card.machine};
  std::vector<Candidate> all;
  for (const fp8_wgmma::Plan& plan : fp8_wgmma::candidates(problem)) {
    const auto launch = [plan](const ScaledGemm<e4m3>& args, const Context& context) {
      return run(plan, args, context);
    };
    const auto estimate = [problem, plan](const Values& values) {
      return estimate_us(coefficients_from<Coefficients>(values), problem, plan);
    };
    all.push_back({{name_of(plan), erase_types<ScaledGemm<e4m3>>(launch)}, estimate});
  }
  return all;
}

const ModelRegistration model({.name = "fp8",
                               .header = "chapters/17_fp8_wgmma/coefficients.hpp",
                               .compiled = values_of(Coefficients{}),
                               .needs = {.architecture = hopper, .exactly = true},
                               .draw = draw,
                               .job = [](const Product&) -> const Job& {
                                 return k_major_fp8_job();
                               },
                               .machine = fp8_wgmma::machine,
                               .candidates = candidates});

}  // namespace
}  // namespace ladder::fit::fp8
