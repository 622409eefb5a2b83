/// @file
/// Integer arithmetic for sizes and indices, usable in kernels and on the host.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

namespace ladder {

/// A warp is this many threads, which run each instruction together.
constexpr int warp_size = 32;

/// A vector is the widest load or store of one thread. Every fast path needs addresses that are
/// aligned to its size.
constexpr int vector_bytes = 16;

/// A vector holds this many elements of type `T`.
template <typename T>
constexpr int vector_size = vector_bytes / static_cast<int>(sizeof(T));

/// Returns `count / size` rounded up. Unlike `(count + size - 1) / size` it cannot overflow.
template <typename Integer>
__host__ __device__ constexpr Integer ceil_div(Integer count, int size) {
  return count / size + (count % size != 0 ? 1 : 0);
}

/// Rounds `count` up to a multiple of `size`.
template <typename Integer>
__host__ __device__ constexpr Integer round_up(Integer count, int size) {
  return ceil_div(count, size) * size;
}

/// Returns the smaller of two integers. A kernel cannot call `std::min`.
template <typename Integer>
__host__ __device__ constexpr Integer min(Integer a, Integer b) {
  return a < b ? a : b;
}

/// A Position is a row and a column in a matrix, or in a tile of one.
struct Position {
  int row;
  int col;
};

}  // namespace ladder
