/// @file
/// What a chapter's program does alike on a GPU and on the emulator.
#pragma once

#include "common/harness/cli/report.hpp"

namespace ladder {

/// Runs and reports the whole conformance sweep.
Exit run_sweep(const Chapter& chapter, const Options& options, const Gpu& gpu, Place place);

/// The first variant that contains `text` and can run this call. Throws a refusal that lists them.
Kernel named_variant(const Form& form, const Call& call, const std::string& text);

}  // namespace ladder
