/// @file
/// Multiply a few rows of A by the weights B, at the speed of memory and without tensor cores.
///
/// C = A·Bᵀ, where A has 1 to 3 rows. A warp computes one element of C: the dot product of a row of
/// A and a row of B. `load_vector(matrix, row, col)` reads eight values, with zeros past the edge,
/// and `warp_reduce_sum<warp_size>(value)` adds up a value over the warp.

#include "common/core/gemm.hpp"
#include "common/core/launch.cuh"
#include "common/tile/reduce.cuh"
#include "common/tile/vector_access.cuh"

using namespace ladder;

constexpr int warps = 4;

__global__ void gemv_kernel(GemmNT<fp16> args) {
  const auto& [a, b, c] = args;
  const int lane = threadIdx.x % warp_size;
  const int row = blockIdx.x % c.rows;
  const int col = blockIdx.x / c.rows * warps + threadIdx.x / warp_size;
#if SKELETON
  // TODO: Compute c(row, col), if it exists, with all 32 lanes.
#elif NAIVE
  if (col >= c.cols) return;
  const int each = ceil_div(a.cols, warp_size);
  float sum = 0;
  for (int k = lane * each; k < min((lane + 1) * each, a.cols); ++k) {
    sum += float(a(row, k)) * float(b(col, k));
  }
  sum = warp_reduce_sum<warp_size>(sum);
  if (lane == 0) c(row, col) = fp16(sum);
#else
  if (col >= c.cols) return;
  float sum = 0;
  for (int k = lane * 8; k < a.cols; k += warp_size * 8) {
    const Vector<fp16> x = load_vector(a, row, k);
    const Vector<fp16> w = load_vector(b, col, k);
    for (int i = 0; i < 8; ++i) sum += float(x[i]) * float(w[i]);
  }
  sum = warp_reduce_sum<warp_size>(sum);
  if (lane == 0) c(row, col) = fp16(sum);
#endif
}

Status solve(const GemmNT<fp16>& args, const Context& context) {
  const Grid grid{args.c.rows * ceil_div(args.c.cols, warps), warps * warp_size};
  return launch<gemv_kernel>(grid, context, args);
}
