#include "common/harness/time/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

namespace ladder {
namespace {

double quantile(Samples samples, double fraction) {
  std::ranges::sort(samples);
  const double place = fraction * static_cast<double>(samples.size() - 1);
  return std::lerp(samples[static_cast<std::size_t>(std::floor(place))],
                   samples[static_cast<std::size_t>(std::ceil(place))], place - std::floor(place));
}

}  // namespace

double median(const Samples& samples) { return quantile(samples, 0.5); }

double spread(const Samples& samples) {
  return (quantile(samples, 0.75) - quantile(samples, 0.25)) / median(samples);
}

double paired_ratio(const Samples& baseline, const Samples& kernel) {
  Samples ratios(kernel.size());
  std::ranges::transform(baseline, kernel, ratios.begin(), std::divides{});
  return median(ratios);
}

}  // namespace ladder
