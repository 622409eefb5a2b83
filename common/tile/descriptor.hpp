/// @file
/// The 64-bit matrix descriptor that tells wgmma where an operand is (chapter 11).
#pragma once

#include <cstdint>

#include "common/tile/swizzle.hpp"

namespace ladder {

/// Returns the descriptor for the rows of a SwizzledTile that start at this shared-memory address.
__host__ __device__ constexpr std::uint64_t matrix_descriptor(std::uint32_t address) {
  // Each of the descriptor's fields starts at one of these bits.
  constexpr int start_bit = 0;     // 14 bits: where the first row starts.
  constexpr int leading_bit = 16;  // 14 bits: the step along K, which a swizzled tile does not use.
  constexpr int stride_bit = 32;   // 14 bits: the step from eight rows to the next eight.
  constexpr int swizzle_bit = 62;  // 2 bits: the swizzle, which is none, 128, 64 or 32 bytes.

  // Addresses and steps are given in units of 16 bytes.
  constexpr std::uint32_t field_mask = (1U << 14) - 1;
  constexpr std::uint64_t leading_offset = 1;
  constexpr std::uint64_t stride_offset = swizzle_chunks * swizzle_row_bytes / vector_bytes;
  constexpr std::uint64_t swizzle_128_bytes = 1;
  const std::uint64_t start = address / vector_bytes & field_mask;

  return start << start_bit | leading_offset << leading_bit | stride_offset << stride_bit |
         swizzle_128_bytes << swizzle_bit;
}

/// Moves a descriptor `bytes` further along K in the same rows. A plain addition is enough, because
/// the hardware applies the swizzle to each address after it has computed it.
__host__ __device__ constexpr std::uint64_t advance_descriptor(std::uint64_t descriptor,
                                                               int bytes) {
  return descriptor + bytes / vector_bytes;
}

}  // namespace ladder
