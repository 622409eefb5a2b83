#include "bench/fit/report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace ladder::fit {
namespace {

/// A Pick is what the model chooses in one contest.
struct Pick {
  const Contest::Timed* timed;  ///< The timed variant with the lowest estimate.
  const Candidate* untimed;     ///< The choice if it was not timed, and otherwise null.
  double loss;
};

Pick pick_in(const Contest& contest, const Values& values) {
  const auto estimate = [&](const Candidate& one) {
    return one.discount * one.estimate_us(values);
  };
  const auto timed = std::ranges::min_element(
      contest.timed, {}, [&](const Contest::Timed& one) { return estimate(one.candidate); });
  const auto untimed = std::ranges::min_element(contest.untimed, {}, estimate);
  const bool missed =
      untimed != contest.untimed.end() && estimate(*untimed) < estimate(timed->candidate);
  return {&*timed, missed ? &*untimed : nullptr, timed->time_us / contest.timed[0].time_us - 1};
}

std::string variant_text(const Contest::Timed& one, const Values& values) {
  return fmt::format("{:.1f} (est {:.1f}) {}", one.time_us, one.candidate.estimate_us(values),
                     one.candidate.kernel.name);
}

std::string shape_lines(const Contest& contest, const Values& values, int detail) {
  const Pick pick = pick_in(contest, values);
  std::string text = fmt::format("{:21} {:8} loss {:4.1f}%", contest.product.text(),
                                 contest.held_out ? "held-out" : "fitted", 100 * pick.loss);
  if (contest.baseline_us) {
    text += fmt::format(" | baseline {:.1f} = {:.2f}x", *contest.baseline_us,
                        *contest.baseline_us / pick.timed->time_us);
  }
  text += " | choice " + variant_text(*pick.timed, values);
  if (pick.loss > 0) text += " | best " + variant_text(contest.timed[0], values);
  if (pick.untimed != nullptr) {
    text += fmt::format(" | untimed choice (est {:.1f}) {}", pick.untimed->estimate_us(values),
                        pick.untimed->kernel.name);
  }
  if (detail > 1) {
    for (const Contest::Timed& one : contest.timed) text += "\n    " + variant_text(one, values);
  }
  return text + '\n';
}

}  // namespace

Score score(const std::vector<Contest>& contests, const Values& values, bool held_out) {
  Score total;
  int baselines = 0;
  double choice_logs = 0;
  double best_logs = 0;
  for (const Contest& contest : contests) {
    if (contest.held_out != held_out) continue;
    for (const auto& [candidate, time_us] : contest.timed) {
      ++total.timings;
      total.time_error += std::abs(candidate.estimate_us(values) / time_us - 1);
    }
    const Pick pick = pick_in(contest, values);
    ++total.shapes;
    total.mean_loss += pick.loss;
    total.worst_loss = std::max(total.worst_loss, pick.loss);
    if (pick.untimed != nullptr) ++total.untimed_choices;
    if (const std::optional<double> baseline_us = contest.baseline_us) {
      ++baselines;
      choice_logs += std::log(*baseline_us / pick.timed->time_us);
      best_logs += std::log(*baseline_us / contest.timed[0].time_us);
    }
  }
  total.time_error /= std::max(total.timings, 1);
  total.mean_loss /= std::max(total.shapes, 1);
  total.choice_ratio = baselines > 0 ? std::exp(choice_logs / baselines) : NAN;
  total.best_ratio = baselines > 0 ? std::exp(best_logs / baselines) : NAN;
  return total;
}

std::string report(const std::vector<Contest>& contests, const Values& values, int detail) {
  std::string text;
  if (detail > 0) {
    for (const Contest& contest : contests) text += shape_lines(contest, values, detail);
  }
  text +=
      "          shapes  timings  time error  mean loss  worst loss  choice untimed"
      "  vs baseline: choice   best\n";
  for (const bool held_out : {false, true}) {
    const Score one = score(contests, values, held_out);
    if (one.shapes == 0) continue;
    text += fmt::format("{:8} {:7} {:8} {:10.1f}% {:9.2f}% {:10.1f}% {:15} {:>19.3f}x {:>5.3f}x\n",
                        held_out ? "held-out" : "fitted", one.shapes, one.timings,
                        100 * one.time_error, 100 * one.mean_loss, 100 * one.worst_loss,
                        one.untimed_choices, one.choice_ratio, one.best_ratio);
  }
  return text;
}

std::string summary_row(std::string_view model, std::string_view gpu, const Score& held_out) {
  return fmt::format("{},{},{},{:.3f},{:.3f},{:.3f},{},{}\n", model, held_out.shapes,
                     held_out.timings, held_out.time_error, held_out.mean_loss, held_out.worst_loss,
                     held_out.untimed_choices, gpu);
}

}  // namespace ladder::fit
