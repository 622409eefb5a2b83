/// @file
/// Which shapes the emulator has time for.
#pragma once

#include "common/harness/job.hpp"

namespace ladder {

/// Limits on `emulation_cost`. On one core the slowest kernels get through about 10⁸ a second.
namespace emulation_limit {
constexpr double by_default = 1 << 26;
constexpr double small_sweep = 1 << 24;
constexpr double sweep = 1 << 28;
constexpr double any_shape = 4e9;
}  // namespace emulation_limit

/// The size, rounded up to whole tiles: the emulator runs every thread of a partial tile too.
double in_whole_tiles(int size, int tile);

/// Job::emulated_flops for a kernel that does a little to each element of a matrix. Such a kernel
/// starts many threads for even the shortest row.
double row_kernel_flops(int rows, int cols, const Tiling& tiling);

/// About how much work a shape is for the emulator and the checker together, in FLOPs.
double emulation_cost(const Job& job, const Tiling& tiling, const Shape& shape);

/// The shape, after as many of Job::smaller as it takes until its cost is within the limit.
Shape shrunk_to(double limit, const Job& job, const Tiling& tiling, Shape shape);

}  // namespace ladder
