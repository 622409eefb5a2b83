/// @file
/// With programmatic dependent launch, a kernel may start while the one before it still runs. It
/// must not touch what that one writes until it has run `griddepcontrol.wait`.
#pragma once

#include "common/emulator/machine/access.hpp"

namespace ladder::emulator {

/// Faults if an access of a dependent launch comes too early. Any lent matrix counts as written by
/// the kernel before, because a launcher cannot know what its caller ran.
void check_grid_dependency(Warp& warp, int lane, const Place& place, const Access& access);

}  // namespace ladder::emulator
