/// @file
/// The shape of a launch.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ladder {

/// Grids have one dimension: it holds 2³¹−1 blocks, where the other two stop at 65535.
struct Grid {
  std::int64_t blocks;
  int threads;
  std::size_t shared_bytes = 0;
  int cluster = 1;         ///< Blocks in a cluster (Hopper).
  bool dependent = false;  ///< Only for a kernel that calls `ptx::griddepcontrol_wait`.
};

}  // namespace ladder
