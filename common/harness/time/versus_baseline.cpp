#include "common/harness/time/versus_baseline.hpp"

#include <fmt/core.h>

#include "common/harness/errors.hpp"

namespace ladder {

Result time_versus_baseline(const Gpu& gpu, Testbed& testbed, const Timer& timer,
                            const Contender& contender, const Protocol& protocol,
                            std::uint64_t seed, const std::vector<Contender>& extras) {
  const Kernel baseline = testbed.job().baseline();
  const Roofline roofline(gpu, testbed.job(), testbed.shape());
  Result result{.shape = testbed.shape(),
                .kernel = contender.kernel.name,
                .verdict = testbed.check(contender.kernel, {.pdl = contender.pdl}),
                .baseline = baseline.name};
  if (result.verdict.outcome == Verdict::Outcome::refused || roofline.flops == 0) return result;

  const Verdict theirs =
      testbed.job().baseline_computes() ? testbed.check_baseline(baseline) : Verdict{};
  if (theirs.failed()) {
    throw Error(Exit::wrong, fmt::format("{} itself is wrong at {}: {}", baseline.name,
                                         to_string(result.shape), theirs.detail));
  }
  if (theirs.passed() && testbed.job().baseline_computes()) result.baseline_error = theirs.error;
  if (result.verdict.failed()) {
    if (result.baseline_error) {
      result.verdict.detail += fmt::format("\n{} agrees with the fp64 reference", baseline.name);
    }
    return result;
  }

  std::vector<Contender> contenders{contender};
  contenders.insert(contenders.end(), extras.begin(), extras.end());
  const std::vector<Kernel> parts = testbed.job().parts();
  for (const Kernel& part : parts) contenders.push_back({part});
  // A part reads the outputs of the part before it, so the whole job first fills every copy's.
  if (!parts.empty()) timer.run_on_every_copy(contender);
  if (theirs.passed()) contenders.push_back({baseline});
  std::vector<Samples> samples = timer.time(contenders, protocol, seed);
  if (theirs.passed()) {
    result.baseline_samples = samples.back();
    samples.pop_back();
    roofline.require_possible(result.baseline, median(result.baseline_samples));
  } else {
    result.verdict.detail = fmt::format("no ratio, because {}", theirs.detail);
  }
  const std::size_t first_part = samples.size() - parts.size();
  for (std::size_t i = 0; i < parts.size(); ++i) {
    result.part_us.emplace_back(parts[i].name, median(samples[first_part + i]));
  }
  samples.resize(first_part);
  result.samples = samples[0];
  result.extra_samples.assign(samples.begin() + 1, samples.end());
  roofline.require_possible(result.kernel, median(result.samples));
  return result;
}

}  // namespace ladder
