/// @file
/// Finds reads of shared memory that nobody wrote.
///
/// Such a read is not always a bug. The compiler may load a value that it then does not select, and
/// a tile at the matrix's edge may multiply rows that are never stored. So the read only *taints*
/// its result, and the taint follows the value through registers and shared memory. The read is
/// reported when a tainted value leaves the block, or chooses a branch or an address.
#pragma once

#include <span>

#include "common/emulator/machine/access.hpp"

namespace ladder::emulator {

/// An origin is a number that stands for one read. 0 means that a value is not tainted.
std::uint32_t add_origin(Cluster& cluster, const Origin& origin);
/// Returns the origin of what a lane reads now, in a place that `note_read` found doubtful.
std::uint32_t origin_at(Warp& warp, int lane, const Place& place, std::uint32_t bytes);
/// Marks shared memory that a tainted value was stored to.
void taint_shared(const Place& place, std::uint32_t bytes, std::uint32_t origin);

inline std::uint32_t origin_of(const Frame& frame, Slot slot, int lane) {
  if (frame.taints.empty() || !has_lane(frame.taints[slot].lanes, lane)) return 0;
  return frame.taints[slot].origin[lane];
}
/// Returns the origin of any tainted value among these registers of the warp.
std::uint32_t any_origin(const Frame& frame, std::span<const Slot> slots);
void set_origin(Frame& frame, Slot slot, int lane, std::uint32_t origin);

/// Passes taints from the running instruction's operands to its results. Returns false, and stops
/// the warp, if a tainted value steers the instruction.
bool follow_taints(Warp& warp, Mask lanes);

/// Reports the read that a value came from, because the running instruction lets that value matter.
/// The warp stops, but the report waits until no other warp can run: if one of them writes the same
/// memory first, the cause is a missing barrier, and the race is reported instead.
void report_use(Warp& warp, std::uint32_t origin);

}  // namespace ladder::emulator
