/// @file
/// Kernels that only move bytes. They serve as floors and baselines, and they prepare the timer.
#pragma once

#include <span>

#include "common/core/context.hpp"
#include "common/core/status.hpp"
#include "common/harness/data/memory.hpp"

namespace ladder {

using Bytes = std::span<const std::byte>;

/// Reads every byte of two 16-byte-aligned ranges, as fast as the card can, and writes nothing.
Status read_only(Bytes first, Bytes second, const Context& context);

/// Copies 16-byte-aligned bytes as fast as the card can, which cudaMemcpy does not at every size.
Status copy_bytes(Bytes source, std::byte* target, const Context& context);

/// Fills `target` with copies of `source`, whose size divides its own.
void replicate(const Allocation& source, const Allocation& target);

}  // namespace ladder
