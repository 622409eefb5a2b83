/// @file
/// A Launch is a kernel with its grid and its arguments.
#pragma once

#include <string>

#include "common/emulator/machine/memory.hpp"

namespace ladder::emulator {

struct Kernel;

struct Dim3 {
  std::array<std::uint32_t, 3> of{1, 1, 1};

  [[nodiscard]] std::uint64_t count() const { return std::uint64_t{of[0]} * of[1] * of[2]; }
  /// Returns the coordinates of the `number`th element of a box of this size. x varies fastest.
  [[nodiscard]] Dim3 unravel(std::uint64_t number) const {
    return {{std::uint32_t(number % of[0]), std::uint32_t(number / of[0] % of[1]),
             std::uint32_t(number / of[0] / of[1])}};
  }
};

struct Launch {
  const Kernel* kernel = nullptr;
  Dim3 grid;
  Dim3 block;
  Dim3 cluster;
  std::uint32_t dynamic_shared_bytes = 0;
  bool dependent = false;  ///< It may start before the launch in front of it has ended.
  bool counting = false;
  bool finds_races = true;
  const void* watched = nullptr;     ///< See `Settings::watched`.
  std::uint64_t grid_workspace = 0;  ///< Where a cooperative launch keeps its barrier.
  Region parameters;
  std::string* printed = nullptr;

  std::uint64_t changes = 0;   ///< How many atomic or volatile writes have changed memory.
  std::vector<bool> released;  ///< For each cluster, whether it has run a fence.

  std::vector<std::uint64_t> block_flops;  ///< For each block, if the launch is `counting`.
  std::uint64_t producer_flops = 0;        ///< Those of the warps that also started TMA loads.

  [[nodiscard]] Dim3 clusters() const {
    return {{grid.of[0] / cluster.of[0], grid.of[1] / cluster.of[1], grid.of[2] / cluster.of[2]}};
  }
  /// Returns the `blockIdx` of a cluster's block.
  [[nodiscard]] Dim3 block_index(std::uint32_t cluster_number, int rank) const {
    Dim3 index = clusters().unravel(cluster_number);
    const Dim3 within = cluster.unravel(rank);
    for (int i = 0; i < 3; ++i) index.of[i] = index.of[i] * cluster.of[i] + within.of[i];
    return index;
  }
};

/// Runs every thread of every block to its end, or throws a Fault or a Lack.
void run(Launch& launch);

}  // namespace ladder::emulator
