#include "common/harness/time/steps.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace ladder {
namespace {

std::vector<StepResult> judge_steps(const std::vector<Step>& steps, Testbed& testbed) {
  std::vector<StepResult> results;
  results.reserve(steps.size() + 1);
  for (const Step& step : steps) {
    results.push_back({step.name, testbed.check({step.name, step.form.launch})});
  }
  return results;
}

void attach_steps(std::vector<StepResult> steps, Result& result) {
  if (steps.empty()) return;
  const auto wrong = std::ranges::find_if(steps, &Verdict::failed, &StepResult::verdict);
  if (wrong != steps.end() && !result.verdict.failed()) {
    result.verdict = Verdict::failure(fmt::format("step {} ({}): {}", wrong - steps.begin() + 1,
                                                  wrong->name, wrong->verdict.detail));
    result.samples.clear();
    result.baseline_samples.clear();
  }
  steps.push_back({"the chapter's kernel", result.verdict});
  if (!result.samples.empty()) steps.back().time_us = median(result.samples);
  result.steps = std::move(steps);
}

}  // namespace

void check_steps(const std::vector<Step>& steps, Testbed& testbed, Result& result) {
  attach_steps(judge_steps(steps, testbed), result);
}

Result time_with_steps(const Gpu& gpu, Testbed& testbed, const Timer& timer,
                       const Contender& contender, const std::vector<Step>& steps,
                       const Protocol& protocol, std::uint64_t seed,
                       std::vector<Contender> extras) {
  const std::size_t own_extras = extras.size();
  std::vector<StepResult> judged = judge_steps(steps, testbed);
  std::vector<std::size_t> timed;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (!judged[i].verdict.passed()) continue;
    timed.push_back(i);
    extras.push_back({{steps[i].name, steps[i].form.launch}});
  }
  Result result = time_versus_baseline(gpu, testbed, timer, contender, protocol, seed, extras);
  if (!result.samples.empty()) {
    const Roofline roofline(gpu, testbed.job(), testbed.shape());
    for (std::size_t i = 0; i < timed.size(); ++i) {
      const double time_us = median(result.extra_samples[own_extras + i]);
      roofline.require_possible(steps[timed[i]].name, time_us);
      judged[timed[i]].time_us = time_us;
    }
    result.extra_samples.resize(own_extras);
  }
  attach_steps(std::move(judged), result);
  return result;
}

}  // namespace ladder
