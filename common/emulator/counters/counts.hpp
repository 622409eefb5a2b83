/// @file
/// What the emulator counts, for each instruction of a launch.
#pragma once

#include <cstdint>

namespace ladder::emulator {

constexpr int sector_bytes = 32;

/// Loads or stores of one kind of memory. A request is one instruction of one warp. It costs
/// sectors in global memory, and wavefronts in shared memory.
struct Traffic {
  std::uint64_t requests = 0;
  std::uint64_t cost = 0;
  /// The part of the cost that other addresses would have saved. In shared memory, this is the
  /// number of bank conflicts.
  std::uint64_t excess = 0;

  Traffic& operator+=(const Traffic& other) {
    requests += other.requests;
    cost += other.cost;
    excess += other.excess;
    return *this;
  }
};

struct Counts {
  Traffic global_loads;
  Traffic global_stores;
  Traffic shared_loads;
  Traffic shared_stores;
  std::uint64_t global_atomics = 0;  ///< Requests, which the loads and stores do not include.
  std::uint64_t shared_atomics = 0;
  std::uint64_t tma_load_bytes = 0;
  std::uint64_t tma_store_bytes = 0;
  std::uint64_t flops = 0;
  std::uint64_t overlapped_flops = 0;       ///< Those that ran while a global load was on its way.
  std::uint64_t instructions = 0;           ///< Of PTX, each counted once for a warp.
  std::uint64_t diverged_instructions = 0;  ///< Those that ran while other lanes were elsewhere.
  std::uint64_t branches = 0;               ///< Those that have a condition.
  std::uint64_t divergent_branches = 0;

  Counts& operator+=(const Counts& other) {
    global_loads += other.global_loads;
    global_stores += other.global_stores;
    shared_loads += other.shared_loads;
    shared_stores += other.shared_stores;
    global_atomics += other.global_atomics;
    shared_atomics += other.shared_atomics;
    tma_load_bytes += other.tma_load_bytes;
    tma_store_bytes += other.tma_store_bytes;
    flops += other.flops;
    overlapped_flops += other.overlapped_flops;
    instructions += other.instructions;
    diverged_instructions += other.diverged_instructions;
    branches += other.branches;
    divergent_branches += other.divergent_branches;
    return *this;
  }

  /// The bytes that the SMs asked global memory for, or sent to it. Caches serve many of them.
  [[nodiscard]] std::uint64_t global_bytes() const {
    return sector_bytes * (global_loads.cost + global_stores.cost) + tma_load_bytes +
           tma_store_bytes;
  }
};

}  // namespace ladder::emulator
