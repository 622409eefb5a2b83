/// @file
/// What is reported of a set of timings.
#pragma once

#include <vector>

namespace ladder {

/// One time for each round, in microseconds. Never empty.
using Samples = std::vector<double>;

double median(const Samples& samples);

/// The distance between the quartiles, as a fraction of the median.
double spread(const Samples& samples);

/// The median of `baseline / kernel` taken round by round, which cancels a drifting clock.
double paired_ratio(const Samples& baseline, const Samples& kernel);

}  // namespace ladder
