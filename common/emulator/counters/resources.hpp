/// @file
/// What a kernel takes of an SM, and how many of its blocks therefore fit on one.
#pragma once

#include <optional>

#include "common/emulator/machine/program.hpp"

namespace ladder::emulator {

constexpr int sm_registers = 64 << 10;
constexpr int sm_shared_bytes = 228 << 10;
constexpr int sm_threads = 2048;
constexpr int sm_blocks = 32;

/// PTX has as many registers as it likes. Only ptxas, which turns it into machine code, knows
/// these.
struct Resources {
  int registers = 0;  ///< Of each thread.
  int stack_bytes = 0;
  int spill_store_bytes = 0;
  int spill_load_bytes = 0;
};

/// Compiles a kernel for Hopper, once. Returns nothing if the toolkit's ptxas is gone, or refuses.
const std::optional<Resources>& resources_of(const Kernel& kernel);

struct Occupancy {
  int blocks;              ///< On one SM at once.
  double fraction;         ///< Of the warps that an SM can hold.
  std::string_view limit;  ///< What runs out first.
};

Occupancy occupancy_of(const Kernel& kernel, int registers, int threads,
                       std::uint64_t dynamic_shared_bytes);

}  // namespace ladder::emulator
