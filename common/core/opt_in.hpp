/// @file
/// A kernel must opt in before a block of it may have more than 48 KiB of shared memory.
#pragma once

#include <array>
#include <cstddef>

#include "common/core/device.hpp"
#include "common/core/status.hpp"

namespace ladder {

/// OptIns records on which devices one kernel has opted in. Threads may share it. Its flags are
/// plain, because `<atomic>` here would add a second or more to the compilation of every kernel.
using OptIns = std::array<bool, max_devices>;

/// Opts the kernel in on the current device, if `bytes` needs that. It asks the runtime once for
/// each device.
Status opt_in_to_shared_memory(const void* kernel, std::size_t bytes, OptIns& opted_in);

}  // namespace ladder
