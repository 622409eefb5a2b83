/// @file
/// The search for plans whose tiles fill the waves. All of it is arithmetic on the host.
#pragma once

#include <vector>

#include "plan.hpp"

namespace ladder::tile_scheduling {

/// Everything that the search depends on.
struct Product {
  int m;
  int n;
  int k;
  bool must_swap;  ///< Whether the layout of B or C rules out the plans that do not swap A and B.
  tune::Machine machine;

  bool operator==(const Product&) const = default;
};

/// Lists the plans worth considering. For each height, cluster and split of K, those are the widths
/// with which the tiles just fit into a whole number of waves.
std::vector<Plan> plans_that_fill_waves(const Product& product);

/// Returns the plan without a workspace that a rule of thumb expects to be fastest. Chapter 15 uses
/// a fitted cost model instead.
Plan default_plan(const Product& product);

/// Lists the plans that are offered as variants, starting with the default.
std::vector<Plan> plans_to_tune(const Product& product);

}  // namespace ladder::tile_scheduling
