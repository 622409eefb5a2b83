/// @file
/// ptxas merges a thread's accesses to neighbouring words of shared memory into one of 8 or 16
/// bytes, if it can prove that the address is aligned. That changes the wavefronts several times
/// over, in kernels as plain as a tiled matrix product. So the counters merge them too.
#pragma once

#include "common/emulator/machine/routine.hpp"

namespace ladder::emulator {

/// Sets `Instruction::counted_bytes` in a routine that has been decoded.
void merge_shared_accesses(Routine& routine);

}  // namespace ladder::emulator
