/// @file
/// Fits a model's coefficients to measured times, by weighted least squares.
#pragma once

#include "bench/fit/contest.hpp"

namespace ladder::fit {

/// Returns the coefficients near `start` that best explain the contests that are not held out. A
/// coefficient on which none of their estimates depends comes back exactly as it was, and so does
/// one on which an estimate of the `settled` contests depends.
Values fit_coefficients(const std::vector<Contest>& contests, const Values& start,
                        const std::vector<Contest>& settled = {});

}  // namespace ladder::fit
