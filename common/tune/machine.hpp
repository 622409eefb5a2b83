/// @file
/// What the cost models know of the GPU that a plan will run on (chapter 15).
#pragma once

#include <array>
#include <bit>

#include "common/core/device.hpp"

namespace ladder::tune {

/// The models are written for an H100, whose rates also stand in where a device reports none, as
/// the emulator does.
constexpr int h100_sms = 132;
constexpr double h100_clock_ghz = 1.98;
constexpr double h100_memory_bytes_per_ns = 3352.32;

/// A Machine describes the current context's GPU, for kernels whose block fills an SM.
struct Machine {
  /// How many SMs clusters of 1, 2, 4 and 8 blocks can keep busy. A cluster must fit in one GPC (a
  /// group of SMs), and the GPCs' sizes differ, even from one H100 to the next.
  std::array<int, 4> sms_by_cluster{};
  double tensor_share = 1;  ///< The speed of an SM's tensor cores, as a share of an H100's.
  double clock_ghz = h100_clock_ghz;
  double memory_bytes_per_ns = h100_memory_bytes_per_ns;  ///< The memory's peak bandwidth.
  int shared_bytes = hopper_max_shared_bytes;  ///< The most shared memory that a block can have.

  /// Returns how many SMs clusters of `cluster` blocks can keep busy, which may be none.
  [[nodiscard]] int usable_sms(int cluster) const {
    return sms_by_cluster[std::bit_width(static_cast<unsigned>(cluster) / 2)];
  }

  bool operator==(const Machine&) const = default;
};

/// Describes a device as far as it can be without a kernel to ask about, so with no clusters.
inline Machine machine_of(const Device& device) {
  // By the datasheets, an A100's SM multiplies half as much in a clock as an H100's, and the SMs of
  // the smaller chips a quarter, or less.
  const bool large_chip = device.architecture == hopper || device.architecture / 10 == 10;
  const double generation = large_chip ? 1 : device.architecture == 80 ? 0.5 : 0.25;
  Machine machine{.sms_by_cluster = {device.sm_count},
                  .tensor_share = generation * device.tensor_share,
                  .shared_bytes = device.max_shared_bytes};
  if (device.clock_ghz > 0) machine.clock_ghz = device.clock_ghz;
  if (device.memory_bytes_per_ns > 0) machine.memory_bytes_per_ns = device.memory_bytes_per_ns;
  return machine;
}

}  // namespace ladder::tune
