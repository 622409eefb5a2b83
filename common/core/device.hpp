/// @file
/// The limits of the current GPU, which launchers read instead of assuming them.
#pragma once

#include <cstdint>
#include <string_view>

namespace ladder {

/// A block can have this much shared memory on any GPU. For more, its kernel must opt in.
constexpr int shared_bytes_without_opt_in = 48 << 10;

/// Hopper is the architecture of an H100 or H200. Code for sm_90a runs on no other, not even a
/// later one.
constexpr int hopper = 90;

/// One block can have at most this much shared memory on Hopper.
constexpr int hopper_max_shared_bytes = 227 << 10;

/// A Hopper kernel can fill this much shared memory with tiles. Its mbarriers take the rest: they
/// need only a few bytes, but a swizzled tile must start on a multiple of 1024.
constexpr int hopper_tile_bytes = hopper_max_shared_bytes - 1024;

/// A Device holds what launchers need to know of a GPU, as one CUDA context sees it.
struct Device {
  int architecture = 0;      ///< 75 for sm_75, 90 for Hopper; 0 when there is no usable GPU.
  int sm_count = 0;          ///< The SMs that the context may use. A green context has only some.
  int max_shared_bytes = 0;  ///< The most shared memory that one block can opt in to.
  std::int64_t l2_bytes = 0;
  double tensor_share = 1;  ///< See `tensor_share_of`.
  double clock_ghz = 0;     ///< The SMs' highest clock. The emulator has none, and reports 0.
  double memory_bytes_per_ns = 0;  ///< The memory's peak bandwidth, or 0 on the emulator.
};

/// Returns the speed of an SM's tensor cores in the GPU of this name, as a share of what its
/// architecture can do. That is 1, except in a card that is sold with slower ones.
double tensor_share_of(std::string_view name);

/// Returns the GPU of the calling thread's context, about which it asks the driver only once. Each
/// context has its own Device, at an address that never changes. A
/// thread without a context gets its device's primary context, as it would from a launch.
const Device& current_device();

}  // namespace ladder
