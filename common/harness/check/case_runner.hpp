/// @file
/// Runs one case of the conformance sweep.
#pragma once

#include <cstdint>

#include "common/harness/chapter.hpp"
#include "common/harness/check/testbed.hpp"

namespace ladder {

struct CaseRunner {
  const Chapter& chapter;
  const Form& form;
  Place place = Place::gpu;
  std::uint64_t seed = 0;
  bool pdl = false;
  /// Skip the cases that would take a sanitizer minutes, and run the others fewer times.
  bool small = false;
  bool is_step = false;

  /// A refusal counts as a failure, unless the form is a step's, or the chapter needs aligned rows
  /// and the case has none.
  [[nodiscard]] Verdict run(const Case& test) const;
};

}  // namespace ladder
