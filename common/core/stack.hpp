/// @file
/// A view of several matrices of one shape, such as the weights of a layer's experts.
#pragma once

#include "common/core/matrix.hpp"

namespace ladder {

/// A Stack is `count` matrices like `first`, each of which starts `step` elements after the last.
template <typename T>
struct Stack {
  Matrix<T> first;
  int count = 0;
  std::int64_t step = 0;

  __host__ __device__ Matrix<T> operator[](int index) const {
    return {first.data + index * step, first.rows, first.cols, first.stride};
  }

  /// Returns whether every row of every matrix starts on a 16-byte boundary.
  [[nodiscard]] __host__ __device__ bool rows_aligned() const {
    return first.rows_aligned() && (count <= 1 || step % vector_size<T> == 0);
  }
};

}  // namespace ladder
