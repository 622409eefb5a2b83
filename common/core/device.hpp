/// @file
/// The limits of the current GPU, which launchers read instead of assuming them.
#pragma once

#include <cstdint>

namespace ladder {

/// A process may use up to this many GPUs. Per-device facts are kept in arrays of this size.
constexpr int max_devices = 64;

/// Hopper is the architecture of an H100 or H200. Code for sm_90a runs on no other, not even a
/// later one.
constexpr int hopper = 90;

/// One block can have at most this much shared memory on Hopper.
constexpr int hopper_max_shared_bytes = 227 << 10;

/// A Hopper kernel can fill this much shared memory with tiles. Its mbarriers take the rest: they
/// need only a few bytes, but a swizzled tile must start on a multiple of 1024.
constexpr int hopper_tile_bytes = hopper_max_shared_bytes - 1024;

/// A Device holds the properties of one GPU that launchers need.
struct Device {
  int index = 0;
  int architecture = 0;  ///< 75 for sm_75, 90 for Hopper; 0 when there is no usable GPU.
  int sm_count = 0;
  int max_shared_bytes = 0;  ///< The most shared memory that one block can opt in to.
  std::int64_t l2_bytes = 0;
};

/// Returns the properties of the calling thread's GPU. It asks the driver once for each device.
const Device& current_device();

}  // namespace ladder
