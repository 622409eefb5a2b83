/// @file
/// Checks a kernel at one shape and, if it is right, times it beside its baseline.
#pragma once

#include <optional>
#include <string>

#include "common/harness/gpu/gpu.hpp"
#include "common/harness/time/timer.hpp"

namespace ladder {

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
  std::vector<std::pair<std::string, double>> part_us = {};  ///< For each of Job::stages.

  /// Above 1, ours is faster. Only where the baseline was timed.
  [[nodiscard]] double ratio() const { return median(baseline_samples) / median(samples); }
};

/// Where a shape stands on a card's roofline.
struct Roofline {
  Roofline(const Gpu& gpu, const Job& job, const Shape& shape);

  double flops;
  double bytes;
  double compute_us;  ///< The FLOPs at the card's peak.
  double memory_us;   ///< The bytes at the card's peak.

  [[nodiscard]] bool memory_bound() const { return memory_us > compute_us; }

  /// Throws if no kernel could do the job this quickly: the measurement must be wrong.
  void require_possible(std::string_view name, double time_us) const;
};

/// Checks the contender and the baseline against fp64, and times them in the same rounds, along
/// with `extras`, which the caller has checked. A baseline that refuses the shape is left out.
Result time_versus_baseline(const Gpu& gpu, Testbed& testbed, const Timer& timer,
                            const Contender& contender, const Protocol& protocol,
                            std::uint64_t seed, const std::vector<Contender>& extras = {});

}  // namespace ladder
