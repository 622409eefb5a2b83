#include "common/tune/search.hpp"

#include <algorithm>
#include <span>

namespace ladder::tune {
namespace {

/// The finalists are timed a second time, with care. They are the fastest few, and only those so
/// close to the best that a rough time could have misplaced them.
constexpr std::size_t max_finalists = 4;
constexpr double finalist_margin = 1.1;

/// Times these candidates, and sorts them with the fastest first.
void time_and_sort(std::span<Standing> standings, const Time& time, bool final) {
  std::vector<std::size_t> indices(standings.size());
  std::ranges::transform(standings, indices.begin(), &Standing::index);
  const std::vector<double> times = time(indices, final);
  for (std::size_t i = 0; i < standings.size(); ++i) {
    standings[i].time_us = times[i];
    standings[i].finalist = final;
  }
  std::ranges::sort(standings, {}, &Standing::time_us);
}

}  // namespace

std::vector<Standing> search(std::size_t count, const Reject& reject, const Time& time) {
  std::vector<Standing> standings;
  std::vector<Standing> rejected;
  for (std::size_t index = 0; index < count; ++index) {
    const Standing standing{index, reject(index)};
    (standing.rejected.empty() ? standings : rejected).push_back(standing);
  }
  const std::size_t passed = standings.size();
  standings.insert(standings.end(), rejected.begin(), rejected.end());

  const std::span correct = std::span(standings).first(passed);
  if (correct.empty()) return standings;
  time_and_sort(correct, time, false);

  const auto near_best = std::ranges::count_if(correct, [&](const Standing& standing) {
    return standing.time_us <= finalist_margin * correct.front().time_us;
  });
  time_and_sort(correct.first(std::min<std::size_t>(near_best, max_finalists)), time, true);
  return standings;
}

}  // namespace ladder::tune
