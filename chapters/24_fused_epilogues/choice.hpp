/// @file
/// The choice of a kernel and a plan for a fused product. It is chapter 15's choice for the plain
/// product, among the plans that have a fused kernel.
#pragma once

#include <vector>

#include "chapters/15_production_shapes/choice.hpp"

namespace ladder::fused_epilogues {

using production::Choice;

/// Everything that the choice depends on.
struct Problem {
  production::Problem product;  ///< With a gate, its N counts the gate and the up weights.
  bool gated;
  bool tma_loads_residual;

  bool operator==(const Problem&) const = default;
};

/// Returns the candidate that chapter 15's cost model expects to be fastest. `Fixed::plain` stands
/// for `basic_gemm`.
Choice choose(const Problem& problem);

/// Lists the choices that are offered as variants, starting with the cost model's.
std::vector<Choice> choices_to_tune(const Problem& problem);

}  // namespace ladder::fused_epilogues
