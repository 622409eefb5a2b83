/// @file
/// Chapter 19: reductions. The add and the norm are separate kernels, as a framework runs them.
///
/// A block takes a row. No output can be computed until the whole row has been seen, so the norm
/// makes two passes over it. Between them, a reduction adds up the threads' sums of squares.

#include "common/core/launch.cuh"
#include "common/tile/reduce.cuh"
#include "common/tile/vector_access.cuh"
#include "kernel.hpp"

namespace ladder::rmsnorm {
namespace {

constexpr int threads = 256;

/// Calls `work` with the first column of each vector of a row that falls to this thread.
template <typename T, typename Work>
__device__ void for_each_vector(const Matrix<T>& matrix, const Work& work) {
  const int vectors = ceil_div(matrix.cols, vector_size<T>);
  for (int v = threadIdx.x; v < vectors; v += threads) work(v * vector_size<T>);
}

/// Computes one row of sum = hidden + residual.
template <typename T>
__global__ void __launch_bounds__(threads)
    add_kernel(Matrix<const T> hidden, Matrix<const T> residual, Matrix<T> sum) {
  const int row = blockIdx.x;
  for_each_vector(sum, [&](int col) {
    Vector<T> x = load_vector(hidden, row, col);
    const Vector<T> other = load_vector(residual, row, col);
    for (int i = 0; i < vector_size<T>; ++i) x[i] = T(float(x[i]) + float(other[i]));
    store_vector(sum, row, col, x);
  });
}

/// Normalises one row of `sum`. The first pass adds up its squares, and the second scales it.
template <typename T>
__global__ void __launch_bounds__(threads)
    norm_kernel(Matrix<const T> sum, Matrix<const T> weight, Matrix<T> out, float epsilon) {
  const int row = blockIdx.x;
  float squares = 0;
  for_each_vector(sum, [&](int col) {
    const Vector<T> x = load_vector(sum, row, col);
    for (const T value : x.element) squares += float(value) * float(value);
  });

  const float inverse_rms =
      rsqrtf(block_reduce_sum(squares) / static_cast<float>(sum.cols) + epsilon);

  for_each_vector(sum, [&](int col) {
    Vector<T> x = load_vector(sum, row, col);
    const Vector<T> w = load_vector(weight, 0, col);
    for (int i = 0; i < vector_size<T>; ++i) x[i] = T(float(x[i]) * inverse_rms * float(w[i]));
    store_vector(out, row, col, x);
  });
}

}  // namespace

template <typename T>
Status add_rmsnorm(const AddNorm<T>& args, const Context& context) {
  if (const auto status = early_exit(args)) return *status;
  // If the caller does not ask for the new residual, `out` holds the sum between the two kernels.
  const Matrix<T> sum = args.new_residual.empty() ? args.out : args.new_residual;
  const Grid grid{sum.rows, threads, sizeof(WarpSums)};
  const Status status = launch<add_kernel<T>>(grid, context, args.hidden, args.residual, sum);
  if (!status.ok()) return status;
  return launch<norm_kernel<T>>(grid, context, sum.read_only(), args.weight, args.out,
                                args.epsilon);
}

template Status add_rmsnorm(const AddNorm<fp16>&, const Context&);
template Status add_rmsnorm(const AddNorm<bf16>&, const Context&);

Tiling tiling() { return {1, threads * vector_size<bf16>, 1}; }

}  // namespace ladder::rmsnorm
