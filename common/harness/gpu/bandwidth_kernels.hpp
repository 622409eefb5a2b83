/// @file
/// The small kernels that the timer and the sweep put around the kernel under test.
#pragma once

#include <span>

#include "common/core/context.hpp"
#include "common/core/status.hpp"
#include "common/harness/data/memory.hpp"

namespace ladder {

using Bytes = std::span<const std::byte>;

/// Keeps the stream busy for about 0.2 ms, so that the host can queue what follows in time.
void spin(cudaStream_t stream);

/// Reads every byte of two 16-byte-aligned ranges, as fast as the card can, and writes nothing.
Status read_only(Bytes first, Bytes second, const Context& context);

/// Copies 16-byte-aligned bytes as fast as the card can, which cudaMemcpy does not at every size.
Status copy_bytes(Bytes source, std::byte* target, const Context& context);

/// Fills `target` with copies of `source`, whose size divides its own.
void replicate(const Allocation& source, const Allocation& target);

/// Lets a dependent launch start at once, waits, and only then copies `source` to `target`.
void copy_late(const Allocation& source, const Allocation& target, cudaStream_t stream);

}  // namespace ladder
