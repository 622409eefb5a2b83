/// @file
/// Connects the autotuner to the harness's checker and timer.
#pragma once

#include <cstdint>
#include <string>

#include "common/harness/gpu/gpu.hpp"
#include "common/harness/time/timer.hpp"
#include "common/tune/cache.hpp"
#include "common/tune/search.hpp"

namespace ladder {

/// Everything that can change which variant wins.
tune::Key tuning_key(const std::string& gpu_name, const Chapter& chapter, const Testbed& testbed);

/// Checks each candidate on poisoned output, then times those that passed. Fastest first.
/// `judge` is Problem::check or Problem::check_baseline.
std::vector<tune::Standing> rank_kernels(const std::vector<Kernel>& candidates,
                                         const std::function<Verdict(const Kernel&)>& judge,
                                         const Timer& timer, const Protocol& final_protocol,
                                         std::uint64_t seed);

/// The variant in the cache; else, given a timer, the winner of a search, which is printed on
/// standard error and stored; else the untuned choice. `search_again` passes over the cache.
Kernel tuned_kernel(const Gpu& gpu, const Chapter& chapter, const Form& form, Testbed& testbed,
                    const Timer* timer, bool search_again, std::uint64_t seed);

}  // namespace ladder
