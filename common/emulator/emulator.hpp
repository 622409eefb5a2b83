/// @file
/// What the host sees of the emulator. It serves one host thread. See docs/emulator.md.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "common/core/checks.hpp"
#include "common/core/device.hpp"
#include "common/core/grid.hpp"

namespace ladder::emulator {

/// The emulated GPU is a Hopper with so few SMs that small shapes take several waves.
constexpr int architecture = 90;
constexpr int sm_count = 4;
constexpr int max_shared_bytes = hopper_max_shared_bytes;
constexpr int max_threads = 1024;
constexpr int max_cluster = 8;

/// A kernel broke a rule, or can never finish. The message says who, what and where.
struct Fault : std::runtime_error {
  using runtime_error::runtime_error;
};

/// A matrix in global memory that kernels may use. The padding between its rows is no part of it.
struct Region {
  std::string_view name;
  Footprint matrix;
  bool writable;
};

/// From now on, any other access to global memory is a Fault.
void confine_to(std::vector<Region> regions);

/// Restarts the sequence from which the orders of blocks, threads and copies are drawn.
void seed(std::uint64_t value);

/// A launch that takes more of the CPU's time than this is stopped with a Fault.
void allow_seconds(double seconds);

/// What the CUDA runtime would say to this grid.
Status check_grid(const Grid& grid);

/// Runs every thread of every block to its end, or throws a Fault.
void run(const Grid& grid, void (*kernel)());

}  // namespace ladder::emulator
