/// @file
/// What every store has in common, whichever instruction makes it.
#pragma once

#include "common/emulator/instructions/lanewise.hpp"

namespace ladder::emulator {

/// Checks one lane's store for races, and makes it.
void store_bytes(Warp& warp, int lane, const Place& place, const void* value, u32 bytes,
                 int flags = 0);

/// Follows the taint of a value that was stored: shared memory keeps it, and any other reports it.
void store_taint(Warp& warp, const Place& place, u32 bytes, u32 origin);

/// The `.volatile`, `.relaxed`, `.acquire` or `.release` of an access.
struct Semantics {
  /// Takes it from the statement, with its scope.
  explicit Semantics(Decoder& d);

  bool strong;
  bool releases;
};

}  // namespace ladder::emulator
