/// @file
/// Integer arithmetic for sizes and indices, usable in kernels and on the host.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

namespace ladder {

/// Threads that run each instruction together.
constexpr int warp_size = 32;

/// The widest access of one thread, and the alignment that every fast path asks for.
constexpr int vector_bytes = 16;

/// Elements of type `T` in one such access.
template <typename T>
constexpr int vector_size = vector_bytes / static_cast<int>(sizeof(T));

/// `count / size` rounded up. Unlike `(count + size - 1) / size` it cannot overflow.
template <typename Integer>
__host__ __device__ constexpr Integer ceil_div(Integer count, int size) {
  return count / size + (count % size != 0 ? 1 : 0);
}

/// The first multiple of `size` that is not below `count`.
template <typename Integer>
__host__ __device__ constexpr Integer round_up(Integer count, int size) {
  return ceil_div(count, size) * size;
}

/// `std::min`, which a kernel cannot call.
template <typename Integer>
__host__ __device__ constexpr Integer min(Integer a, Integer b) {
  return a < b ? a : b;
}

/// A place in a matrix, or in a tile of one.
struct Position {
  int row;
  int col;
};

}  // namespace ladder
