/// @file
/// Which of a chapter's variants runs: the one that `--variant` names, or the tuned one.
#pragma once

#include <cstdint>
#include <string>

#include "common/harness/chapter.hpp"
#include "common/harness/gpu/gpu.hpp"
#include "common/harness/time/timer.hpp"
#include "common/tune/cache.hpp"

namespace ladder {

/// The tuning cache's key for this call: everything that can change which variant wins.
tune::Key tuning_key(const std::string& gpu_name, const Chapter& chapter, const Testbed& testbed);

/// Returns the variant that the cache holds. Without one, and given a timer, it searches, prints
/// the ranking on standard error and stores the winner. Otherwise it returns the untuned choice.
/// `search_again` ignores the cache.
Kernel tuned_kernel(const Gpu& gpu, const Chapter& chapter, const Form& form, Testbed& testbed,
                    const Timer* timer, bool search_again, std::uint64_t seed);

/// The first variant that contains `text` and can run this call. Throws a refusal that lists them.
Kernel named_variant(const Form& form, const Call& call, const std::string& text);

}  // namespace ladder
