/// @file
/// Works out which static shared array each address in a routine was computed from. An access must
/// stay within that array, so an overrun is found even when it lands inside the next one.
#pragma once

#include "common/emulator/machine/routine.hpp"

namespace ladder::emulator {

/// Returns, for each register, the array that it is sure to point into, or null.
std::vector<const Variable*> find_shared_arrays(const Routine& routine);

}  // namespace ladder::emulator
