/// @file
/// Kernels that are slow on purpose. They are queued before the kernel under test.
#pragma once

#include "common/harness/data/memory.hpp"

namespace ladder {

/// Keeps the stream busy for about 0.2 ms, so that the host can queue what follows in time.
void spin(cudaStream_t stream);

/// Lets a dependent launch start at once, waits, and only then copies `source` to `target`.
void copy_late(const Allocation& source, const Allocation& target, cudaStream_t stream);

}  // namespace ladder
