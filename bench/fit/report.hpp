/// @file
/// Says how well a model estimates times, and how well it chooses.
#pragma once

#include <string>

#include "bench/fit/contest.hpp"

namespace ladder::fit {

/// A Score sums up either the fitted shapes or the held-out ones. A loss is how much slower the
/// model's choice is than the best variant timed, as a fraction. Where the choice itself was not
/// timed, the timed variant with the lowest estimate stands in for it.
struct Score {
  int shapes = 0;
  int timings = 0;
  double time_error = 0;  ///< The mean of |estimate − time| / time.
  double mean_loss = 0;
  double worst_loss = 0;
  int untimed_choices = 0;
  /// The baseline's time over the choice's and over the best variant's, as geometric means.
  double choice_ratio = 1;
  double best_ratio = 1;
};

Score score(const std::vector<Contest>& contests, const Values& values, bool held_out);

/// Returns a table of the two scores. A `detail` of 1 puts a line for each shape before it, and 2 a
/// line for each timed variant too.
std::string report(const std::vector<Contest>& contests, const Values& values, int detail);

/// The summary is a CSV file of held-out scores, from which docs/tuning.md gets its table.
constexpr std::string_view summary_columns =
    "model,shapes,timings,time_error,mean_loss,worst_loss,untimed_choices,gpu\n";
std::string summary_row(std::string_view model, std::string_view gpu, const Score& held_out);

}  // namespace ladder::fit
