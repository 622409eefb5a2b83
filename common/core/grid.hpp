/// @file
/// The shape of a launch.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ladder {

/// A Grid is a launch's configuration. It has one dimension, because CUDA's first holds 2³¹−1
/// blocks where the other two stop at 65535.
struct Grid {
  std::int64_t blocks;
  int threads;
  std::size_t shared_bytes = 0;
  int cluster = 1;  ///< The number of blocks in each cluster (Hopper).
  /// Asks for programmatic dependent launch. The kernel must call `ptx::griddepcontrol_wait`.
  bool dependent = false;
};

}  // namespace ladder
