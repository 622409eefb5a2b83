/// @file
/// A Google Benchmark for each chapter, element type and shape, timed by the harness's own timer.
#pragma once

#include "common/harness/gpu/gpu.hpp"

namespace ladder {

/// Registers every chapter that this GPU can run, and cuBLAS against itself.
/// `failures` counts the benchmarks with a wrong result; like `gpu`, it must outlive their run.
void register_benchmarks(const Gpu& gpu, int& failures);

}  // namespace ladder
