/// @file
/// Add and normalise in one kernel, which reads each input once.
///
/// For each row, x = hidden + residual, and out = x · rsqrt(mean(x²) + epsilon) · weight, where the
/// weight is one row. A block takes a row of at most 4096 columns. `load_vector(matrix, row, col)`
/// and `store_vector(matrix, row, col, vector)` move eight values, and mind the edges.
/// `block_reduce_sum(value)` gives every thread the block's sum.

#include "common/core/launch.cuh"
#include "common/core/norm.hpp"
#include "common/tile/reduce.cuh"
#include "common/tile/vector_access.cuh"

using namespace ladder;

constexpr int threads = 512;

__global__ void norm_kernel(AddNorm<bf16> args) {
  const int row = blockIdx.x;
#if SKELETON
  // TODO: Keep this thread's part of x in registers, from the add until its scale is known.
#else
  const int col = threadIdx.x * 8;
  const Vector<bf16> hidden = load_vector(args.hidden, row, col);
  const Vector<bf16> residual = load_vector(args.residual, row, col);
  const Vector<bf16> weight = load_vector(args.weight, 0, col);
  float x[8];
  float squares = 0;
  for (int i = 0; i < 8; ++i) {
    x[i] = float(hidden[i]) + float(residual[i]);
    squares += x[i] * x[i];
  }
  const float inverse_rms = rsqrtf(block_reduce_sum(squares) / args.out.cols + args.epsilon);
  Vector<bf16> out;
  for (int i = 0; i < 8; ++i) out[i] = bf16(x[i] * inverse_rms * float(weight[i]));
  store_vector(args.out, row, col, out);
#endif
}

Status solve(const AddNorm<bf16>& args, const Context& context) {
  return launch<norm_kernel>({args.out.rows, threads, sizeof(WarpSums)}, context, args);
}
