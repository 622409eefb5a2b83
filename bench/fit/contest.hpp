/// @file
/// Matches the times in a file with a model's present candidates.
#pragma once

#include <optional>
#include <vector>

#include "bench/fit/model.hpp"

namespace ladder::fit {

/// A Contest holds the candidates for one product, with the times of those that were measured.
struct Contest {
  struct Timed {
    Candidate candidate;
    double time_us;
  };

  Product product;
  bool held_out;             ///< Every fourth shape of a file is never fitted.
  std::vector<Timed> timed;  ///< Fastest first, and never empty.
  std::vector<Candidate> untimed = {};
  std::optional<double> baseline_us = {};
};

/// Makes a contest of each trial. It skips the times of variants that are no longer candidates, and
/// the trials that have no other.
std::vector<Contest> contests_of(const Model& model, const Data& data);

}  // namespace ladder::fit
