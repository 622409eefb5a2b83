/// @file
/// The harness's side of the emulator: the way to it, and the shapes that it has time for.
#pragma once

#include <string>

#include "common/harness/chapter.hpp"

namespace ladder {

/// The chapter's program with the same kernels compiled for the CPU: its own path plus ".cpu".
/// Empty if it was not built.
std::string emulated_program();

/// Replaces this process with that program, given the same arguments.
[[noreturn]] void switch_to_emulator(char** argv);

/// Limits on `emulation_cost`. On one core the slowest kernels get through about 10⁸ a second.
namespace emulation_limit {
constexpr double by_default = 1 << 26;
constexpr double small_sweep = 1 << 24;
constexpr double sweep = 1 << 28;
constexpr double any_shape = 4e9;
}  // namespace emulation_limit

/// About how much work a shape is, in FLOPs. A partial tile costs as much as a whole one.
double emulation_cost(const Job& job, const Tiling& tiling, const Shape& shape);

/// The shape, with its largest size halved until its cost is within the limit.
Shape shrunk_to(double limit, const Job& job, const Tiling& tiling, Shape shape);

}  // namespace ladder
