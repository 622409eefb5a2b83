/// @file
/// Step 1: a plain GEMV, the product of a matrix and a vector. It needs no tensor cores and no
/// shared memory, and runs on any GPU.
///
/// A warp computes one element of C. Its lanes walk along a row of the weights together, 16 bytes
/// each, and at the end add up their sums.

#include "common/core/launch.cuh"
#include "common/tile/reduce.cuh"
#include "common/tile/vector_access.cuh"
#include "steps.hpp"

namespace ladder::decode::steps {
namespace {

constexpr int warps = 4;
constexpr int threads = warps * warp_size;
constexpr int blocks_per_sm = 8;  // This limits the compiler to 64 registers a thread.
constexpr int width = vector_size<fp16>;
constexpr int max_rows = 16;

/// Returns this lane's part of the dot product of two rows. Their first `whole` elements are read
/// in vectors, and the rest one by one.
__device__ float partial_dot(const fp16* x, const fp16* w, int whole, unsigned length) {
  const int lane = threadIdx.x % warp_size;
  float sum = 0;
#pragma unroll 4  // The loads of four turns of the loop are then in flight together.
  for (int v = lane; v < whole / width; v += warp_size) {
    const Vector<fp16> xs = load_vector(x + v * width);
    const Vector<fp16> ws = load_vector(w + v * width);
    for (int i = 0; i < width; ++i) sum += float(xs[i]) * float(ws[i]);
  }
  for (unsigned k = whole + lane; k < length; k += warp_size) sum += float(x[k]) * float(w[k]);
  return sum;
}

/// Neighbouring blocks take the same rows of the weights and different rows of A, so that L2 serves
/// all but the first of them.
__global__ void __launch_bounds__(threads, blocks_per_sm) gemv_kernel(GemmNT<fp16> args) {
  const auto& [a, b, c] = args;
  const int row = blockIdx.x % c.rows;
  const int col = blockIdx.x / c.rows * warps + threadIdx.x / warp_size;
  if (col >= c.cols) return;  // The whole warp leaves together, so no shuffle misses a lane.
  const int whole = a.rows_aligned() && b.rows_aligned() ? a.cols - a.cols % width : 0;
  const float sum = warp_reduce_sum<warp_size>(partial_dot(&a(row, 0), &b(col, 0), whole, a.cols));
  if (threadIdx.x % warp_size == 0) c(row, col) = fp16(sum);
}

}  // namespace

Status gemv(const GemmNT<fp16>& args, const Context& context) {
  if (const auto status = early_exit(args, context)) return *status;
  if (args.c.rows > max_rows) {
    return Status::refused("a GEMV reads the weights again for each row of A, so M is at most 16");
  }
  const Grid grid{std::int64_t{args.c.rows} * ceil_div(args.c.cols, warps), threads};
  return launch<gemv_kernel>(grid, context, args);
}

}  // namespace ladder::decode::steps
