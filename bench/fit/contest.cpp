#include "bench/fit/contest.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace ladder::fit {

std::vector<Contest> contests_of(const Model& model, const Data& data) {
  std::vector<Contest> contests;
  for (std::size_t i = 0; i < data.trials.size(); ++i) {
    const Trial& trial = data.trials[i];
    std::map<std::string_view, double> times;
    for (const Timing& timing : trial.timings) times[timing.variant] = timing.time_us;

    Contest contest{trial.product, i % 4 == 3, {}};
    if (times.contains(baseline_name)) contest.baseline_us = times[baseline_name];
    for (Candidate& candidate : model.candidates(trial.product, trial.card)) {
      if (!std::isfinite(candidate.estimate_us(model.compiled))) continue;
      if (const auto found = times.find(candidate.kernel.name); found != times.end()) {
        contest.timed.push_back({std::move(candidate), found->second});
      } else {
        contest.untimed.push_back(std::move(candidate));
      }
    }
    std::ranges::sort(contest.timed, {}, &Contest::Timed::time_us);
    if (!contest.timed.empty()) contests.push_back(std::move(contest));
  }
  return contests;
}

}  // namespace ladder::fit
