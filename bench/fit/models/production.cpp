/// @file
/// Chapter 15's two models: one for the Hopper plans, and one for the portable kernels.

#include "bench/fit/model.hpp"
#include "chapters/15_production_shapes/cost_model.hpp"
#include "chapters/15_production_shapes/kernel.hpp"
#include "common/core/device.hpp"
#include "common/jobs/gemm/binding.hpp"

namespace ladder::fit::production_models {
namespace {

using production::ampere;
using production::Coefficients;

constexpr std::string_view header = "chapters/15_production_shapes/coefficients.hpp";

Product draw_for_hopper(Random& random) {
  Product product = draw_product(random, {.few_rows = 7, .middle = 8, .narrow = 4, .long_k = 1});
  product.b_is_kn = random.one_in(8);
  if (random.one_in(20)) product.n = unaligned(random, product.n);
  if (random.one_in(16)) product.k = unaligned(random, product.k);
  return product;
}

Product draw_for_portable(Random& random) {
  Product product = draw_product(
      random, {.few_rows = 14, .middle = 3, .narrow = 2, .long_k = 1, .most_flops = 1e11});
  product.b_is_kn = random.one_in(8);
  if (random.one_in(8)) product.k = unaligned(random, product.k);
  return product;
}

const Job& job_for(const Product& product) {
  return gemm_job(ElementType::bf16, product.b_is_kn ? BLayout::k_by_n : BLayout::n_by_k);
}

tune::Machine this_machine() {
  return production::problem_of(AnyGemm<bf16>(GemmNT<bf16>{}), 0).machine;
}

std::vector<Candidate> candidates_on(const Product& product, const Card& card) {
  const production::Problem problem = production::packed_problem(
      product.m, product.n, product.k, product.b_is_kn, card.architecture, card.machine);
  std::vector<Candidate> all;
  for (const production::Choice& choice : production::candidates(problem)) {
    const auto launch = [choice](const AnyGemm<bf16>& args, const Context& context) {
      return production::run(choice, args, context);
    };
    const auto estimate = [problem, choice](const Values& values) {
      return production::estimate_us(coefficients_from<Coefficients>(values), problem, choice);
    };
    all.push_back({{name_of(choice), product.b_is_kn ? erase_types<GemmNN<bf16>>(launch)
                                                     : erase_types<GemmNT<bf16>>(launch)},
                   estimate,
                   production::discount(problem, choice)});
  }
  return all;
}

/// A Hopper lists the portable candidates when it poses as an Ampere.
std::vector<Candidate> portable_candidates_on(const Product& product, const Card& card) {
  return candidates_on(product, card.architecture == hopper ? Card{ampere, card.machine} : card);
}

const ModelRegistration hopper_model({.name = "hopper",
                                      .header = header,
                                      .compiled = values_of(Coefficients{}),
                                      .needs = {hopper, true},
                                      .draw = draw_for_hopper,
                                      .job = job_for,
                                      .machine = this_machine,
                                      .candidates = candidates_on});

const ModelRegistration portable_model({.name = "portable",
                                        .header = header,
                                        .compiled = values_of(Coefficients{}),
                                        .needs = {ampere},
                                        .draw = draw_for_portable,
                                        .job = job_for,
                                        .machine = this_machine,
                                        .candidates = portable_candidates_on});

}  // namespace
}  // namespace ladder::fit::production_models
