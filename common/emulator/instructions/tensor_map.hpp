/// @file
/// What the emulator keeps in a CUtensorMap's opaque bytes, and the swizzle that it can ask for.
#pragma once

#include <array>
#include <cstdint>

namespace ladder::emulator {

/// TMA and wgmma move shared memory in chunks of this size.
constexpr std::uint32_t chunk_bytes = 16;

/// A swizzle permutes the chunks within each `span` bytes, by the number of their 128-byte line. It
/// goes by the address itself, so a tile must start where the pattern does. A span of 16 is none.
constexpr std::uint32_t swizzled(std::uint32_t address, std::uint32_t span) {
  return address ^ (address >> 3 & (span - chunk_bytes));
}

/// Dimension 0 is the one whose elements are neighbours. Unused dimensions have a size of 1.
struct TensorMap {
  static constexpr std::uint64_t valid = 0x70616d726f736e74;
  static constexpr int max_rank = 5;

  std::uint64_t mark = valid;
  std::uint64_t address = 0;
  std::array<std::int64_t, max_rank> size{1, 1, 1, 1, 1};
  std::array<std::int64_t, max_rank> stride{};  ///< In bytes. The first is an element's size.
  std::array<std::uint16_t, max_rank> box{1, 1, 1, 1, 1};
  std::uint16_t rank = 0;
  std::uint16_t swizzle_span = chunk_bytes;

  [[nodiscard]] std::uint32_t box_row_bytes() const { return box[0] * stride[0]; }
  [[nodiscard]] std::uint64_t box_rows() const {
    return std::uint64_t{box[1]} * box[2] * box[3] * box[4];
  }
};

}  // namespace ladder::emulator
