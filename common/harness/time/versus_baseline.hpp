/// @file
/// Checks a kernel at one shape and, if it is right, times it beside its baseline.
#pragma once

#include <optional>
#include <string>

#include "common/harness/time/roofline.hpp"
#include "common/harness/time/timer.hpp"

namespace ladder {

/// How one of a chapter's steps fared at one shape.
struct StepResult {
  std::string name;
  Verdict verdict;
  std::optional<double> time_us = {};
};

/// One line of output: a case of the sweep, or a timed shape.
struct Result {
  Shape shape;
  std::string kernel;
  Verdict verdict = {};
  std::string case_name = {};
  std::string baseline = {};
  std::optional<double> baseline_error = {};

  Samples samples = {};  ///< Empty where nothing was timed, like the two below.
  Samples baseline_samples = {};
  std::vector<Samples> extra_samples = {};
  std::vector<std::pair<std::string, double>> part_us = {};  ///< Job::parts; several baselines.
  std::vector<StepResult> steps = {};  ///< Under `--steps`: each step, then the chapter's kernel.

  /// Above 1, ours is faster. Only where the baseline was timed.
  [[nodiscard]] double ratio() const { return median(baseline_samples) / median(samples); }
};

/// Checks the contender and the baselines against fp64, and times them in the same rounds, along
/// with `extras`, which the caller has checked. A baseline that refuses the shape is left out, and
/// the result has the fastest of the others.
Result time_versus_baseline(const Gpu& gpu, Testbed& testbed, const Timer& timer,
                            const Contender& contender, const Protocol& protocol,
                            std::uint64_t seed, const std::vector<Contender>& extras = {});

}  // namespace ladder
