/// @file
/// What one request of a warp costs in global and in shared memory. These are the rules by which
/// Nsight Compute's counts come about, and tests/counter_probes.cu holds them to an H100's.
#pragma once

#include "common/emulator/machine/access.hpp"

namespace ladder::emulator {

/// Counts an ordinary load or store, in whichever memory each lane's address turned out to be.
void count_request(const Warp& warp, Mask lanes, const Places& places, std::uint32_t bytes,
                   bool writes);

/// Counts a `cp.async.cg`, which goes from L2 to shared memory without a stop in L1.
void count_bypassing_copy(const Warp& warp, Mask lanes, const Places& from, const Places& to);

/// Counts an `ldmatrix` or `stmatrix`, for which each of these lanes names a row of 16 bytes.
void count_matrix_request(const Warp& warp, Mask lanes, const Places& rows, bool writes);

}  // namespace ladder::emulator
