/// @file
/// The second kernel of split-K through a workspace (see chapter 23). It adds each element's
/// partials in the order of their splits, so every run gives the same bits.
#pragma once

#include "common/core/launch.cuh"
#include "common/ptx/griddepcontrol.cuh"
#include "common/tile/divisor.hpp"
#include "common/tile/store_fragments.cuh"
#include "common/tile/vector_access.cuh"

namespace ladder {

/// Rounds four floats to `T`, and writes those that lie inside `c` from (row, col) on.
template <typename T>
__device__ void store_rounded(const Matrix<T>& c, int row, int col, const Vector<float>& sum) {
  if (whole_tile(c, row + 1, col + vector_size<float>)) {
    *reinterpret_cast<uint2*>(&c(row, col)) = {pack<T>(sum[0], sum[1]), pack<T>(sum[2], sum[3])};
    return;
  }
  for (int i = 0; i < vector_size<float>; ++i) {
    if (c.contains(row, col + i)) c(row, col + i) = T(sum[i]);
  }
}

namespace adding_partials {

constexpr int threads = 128;

/// Each thread adds up four neighbouring elements. The workspace's rows are padded to such vectors.
template <typename T>
static __global__ void __launch_bounds__(threads)
    add_partials_kernel(Matrix<const float> partials, Matrix<T> c, int splits,
                        Divisor row_vectors) {
  constexpr int width = vector_size<float>;
  const int index = blockIdx.x * threads + threadIdx.x;
  const int row = index / row_vectors;
  const int col = (index - row * ceil_div(c.cols, width)) * width;
  ptx::griddepcontrol_wait_and_launch_dependents();
  if (row >= c.rows) return;
  store_rounded(c, row, col, sum_vectors(&partials(row, col), c.rows * partials.stride, splits));
}

}  // namespace adding_partials

/// Writes to `c` the sum of the matrices of its size that stand one below the other in `partials`.
/// They take at most `max_partials_bytes`. The kernel starts by PDL where the GPU has that, so its
/// launch is hidden behind the kernel that writes them.
template <typename T>
static Status add_partials(const Matrix<float>& partials, const Matrix<T>& c,
                           const Context& context) {
  using namespace adding_partials;
  const int row_vectors = ceil_div(c.cols, vector_size<float>);
  const Grid grid{ceil_div(c.rows * row_vectors, threads), threads, 0, 1,
                  ptx::has_griddepcontrol(current_device().architecture)};
  return launch<add_partials_kernel<T>>(grid, context, partials.read_only(), c,
                                        partials.rows / c.rows, Divisor(row_vectors));
}

}  // namespace ladder
