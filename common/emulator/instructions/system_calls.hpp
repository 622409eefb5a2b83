/// @file
/// The functions that the driver provides to kernels: `printf`, `assert`, `malloc` and `free`.
#pragma once

#include <span>

#include "common/emulator/instructions/lanewise.hpp"

namespace ladder::emulator {

struct SystemCall {
  std::string_view name;
  std::size_t arguments;
  u64 (*run)(Warp& warp, int lane, std::span<const u64> arguments);
};

/// Returns the one that PTX calls by this name, or null.
const SystemCall* find_system_call(std::string_view name);

}  // namespace ladder::emulator
