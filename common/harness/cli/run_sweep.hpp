/// @file
/// What `--check` does when it is given no shape, on a GPU and on the emulator alike.
#pragma once

#include "common/harness/cli/report.hpp"

namespace ladder {

/// Runs and reports the whole conformance sweep. A sweep in which the kernel never ran fails.
Exit run_sweep(const Chapter& chapter, const Options& options, const Gpu& gpu, Place place);

}  // namespace ladder
