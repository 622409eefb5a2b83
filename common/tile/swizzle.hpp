/// @file
/// The 128-byte XOR swizzle (chapter 09), a layout that TMA and wgmma have built in.
#pragma once

#include "common/core/integer.hpp"

namespace ladder {

/// A row of a swizzled tile spans the 32 banks once: 128 bytes, or eight 16-byte chunks.
constexpr int swizzle_row_bytes = 128;
constexpr int swizzle_chunks = swizzle_row_bytes / vector_bytes;

/// A row of a swizzled tile holds this many 16-bit elements.
constexpr int swizzle_cols = swizzle_row_bytes / 2;

/// Returns the place in its row at which a chunk is kept. Any eight neighbouring rows keep the same
/// chunk in eight different places, so a column of chunks, like a row, has no bank conflicts.
__host__ __device__ constexpr int swizzle_chunk(int row, int chunk) {
  return chunk ^ (row % swizzle_chunks);
}

/// A SwizzledTile is `rows` swizzled rows of 128 bytes in shared memory. TMA and wgmma take a row's
/// number from its address, so the tile is aligned to a whole pattern of eight rows.
template <typename T, int rows>
struct alignas(swizzle_chunks* swizzle_row_bytes) SwizzledTile {
  static_assert(rows % swizzle_chunks == 0, "the pattern repeats every eight rows");

  T elements[rows][swizzle_row_bytes / sizeof(T)];

  /// Returns the address of the chunk that starts at (row, col). `col` must be a chunk's first.
  __host__ __device__ T* chunk(int row, int col) {
    return &elements[row][swizzle_chunk(row, col / vector_size<T>) * vector_size<T>];
  }
};

}  // namespace ladder
