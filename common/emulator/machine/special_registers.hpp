/// @file
/// PTX's special registers, from which `threadIdx` and its kin are read.
#pragma once

#include "common/emulator/machine/state.hpp"

namespace ladder::emulator {

struct SpecialRegister {
  struct Reader {
    const Warp& warp;
    const Launch& launch;
    int lane;
    int axis;  ///< 0 for `.x`, 1 for `.y` and 2 for `.z`.
  };

  char name[32];
  std::uint64_t (*value)(const Reader& reader);
};

/// Returns null for a register that the emulator lacks. `%clock` is one: nothing is timed.
const SpecialRegister* find_special_register(std::string_view name);

}  // namespace ladder::emulator
