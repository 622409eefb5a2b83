/// @file
/// 16-byte loads and stores that are safe at a matrix's edges and at any alignment (chapter 05).
#pragma once

#include <cuda_runtime.h>

#include <cstring>

#include "common/core/matrix.hpp"
#include "common/ptx/global.cuh"

namespace ladder {

/// A Vector is 16 bytes of elements. They move as a `uint4`, in one instruction.
template <typename T>
struct alignas(vector_bytes) Vector {
  T element[vector_size<T>];

  __host__ __device__ T& operator[](int index) { return element[index]; }
  __host__ __device__ const T& operator[](int index) const { return element[index]; }
};

/// Reads the vector at an aligned address.
template <typename T>
__device__ Vector<T> load_vector(const T* address) {
  const uint4 bits = *reinterpret_cast<const uint4*>(address);
  Vector<T> vector;
  std::memcpy(static_cast<void*>(&vector), &bits, vector_bytes);
  return vector;
}

/// Returns a vector's bytes as a `uint4`.
template <typename T>
__device__ uint4 bits_of(const Vector<T>& vector) {
  uint4 bits;
  std::memcpy(&bits, &vector, vector_bytes);
  return bits;
}

/// Writes a vector to an aligned address in shared memory.
template <typename T>
__device__ void store_vector(T* address, const Vector<T>& vector) {
  *reinterpret_cast<uint4*>(address) = bits_of(vector);
}

/// Writes a vector to an aligned address in global memory.
template <typename T>
__device__ void store_global(T* address, const Vector<T>& vector) {
  ptx::st_global_v4(address, bits_of(vector));
}

/// Returns whether the matrix has at least `rows` × `cols` elements, in aligned rows. A tile of
/// that size at its top left corner can then be accessed as vectors, with no edge tests.
template <typename T>
__device__ bool whole_tile(const Matrix<T>& matrix, int rows, int cols) {
  return matrix.rows_aligned() && matrix.contains(rows - 1, cols - 1);
}

// [load-at-an-edge]
/// Reads the vector at (row, col), with zeros for what lies outside the matrix. `col` must be a
/// multiple of `vector_size<T>`.
template <typename T>
__device__ Vector<T> load_vector(const Matrix<const T>& matrix, int row, int col) {
  if (whole_tile(matrix, row + 1, col + vector_size<T>)) return load_vector(&matrix(row, col));
  Vector<T> vector;
#pragma unroll
  for (int i = 0; i < vector_size<T>; ++i) {
    vector[i] = matrix.contains(row, col + i) ? matrix(row, col + i) : T{};
  }
  return vector;
}
// [load-at-an-edge]

/// Writes the part of the vector at (row, col) that lies inside the matrix.
template <typename T>
__device__ void store_vector(const Matrix<T>& matrix, int row, int col, const Vector<T>& vector) {
  if (whole_tile(matrix, row + 1, col + vector_size<T>)) {
    store_global(&matrix(row, col), vector);
    return;
  }
#pragma unroll
  for (int i = 0; i < vector_size<T>; ++i) {
    if (matrix.contains(row, col + i)) matrix(row, col + i) = vector[i];
  }
}

/// Adds up `count` vectors that are `step` floats apart, in their order.
__device__ inline Vector<float> sum_vectors(const float* first, int step, int count) {
  Vector<float> sum = {};
#pragma unroll 8
  for (int v = 0; v < count; ++v) {
    const Vector<float> part = load_vector(first + v * step);
    for (int i = 0; i < vector_size<float>; ++i) sum[i] += part[i];
  }
  return sum;
}

}  // namespace ladder
