/// @file
/// Asks the runtime what the cost models need to know.
#pragma once

#include "common/core/launch.cuh"
#include "common/tune/machine.hpp"
#include "common/tune/memo.hpp"

namespace ladder::tune {

/// Returns the current context's Machine, which has no SMs unless it is a Hopper. The runtime
/// answers only for a particular kernel, so this takes one that can have `threads` threads.
template <auto kernel>
Machine ask_machine(int threads) {
  const Device& device = current_device();
  if (device.architecture != hopper) return {};
  thread_local Memo<const Device*, Machine> memo;
  return memo.get(&device, [&] {
    const auto sms = [&](int cluster) {
      return resident_blocks<kernel>({cluster, threads, hopper_tile_bytes, cluster});
    };
    Machine machine = machine_of(device);
    machine.sms_by_cluster = {device.sm_count, sms(2), sms(4), sms(8)};
    return machine;
  });
}

}  // namespace ladder::tune
