/// @file
/// Runs the autotuner's search (common/tune) with the harness's checker and timer.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "common/harness/time/timer.hpp"
#include "common/tune/search.hpp"

namespace ladder {

/// Checks each candidate on poisoned output, then times those that passed. Fastest first.
/// `judge` is Testbed::check or Testbed::check_baseline.
std::vector<tune::Standing> rank_kernels(const std::vector<Kernel>& candidates,
                                         const std::function<Verdict(const Kernel&)>& judge,
                                         const Timer& timer, const Protocol& final_protocol,
                                         std::uint64_t seed);

}  // namespace ladder
