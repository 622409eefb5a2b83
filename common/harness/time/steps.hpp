/// @file
/// Checks and times the steps that lead up to a chapter's kernel, for `--steps` and the benchmark.
#pragma once

#include <vector>

#include "common/harness/chapter.hpp"
#include "common/harness/time/versus_baseline.hpp"

namespace ladder {

/// Checks each step, and lists them in `result.steps` with the chapter's kernel last. A step that
/// is wrong fails the result. One that refuses the shape does not.
void check_steps(const std::vector<Step>& steps, Testbed& testbed, Result& result);

/// Like `time_versus_baseline`, but the steps are checked too, and timed in the same rounds.
Result time_with_steps(const Gpu& gpu, Testbed& testbed, const Timer& timer,
                       const Contender& contender, const std::vector<Step>& steps,
                       const Protocol& protocol, std::uint64_t seed,
                       std::vector<Contender> extras = {});

}  // namespace ladder
