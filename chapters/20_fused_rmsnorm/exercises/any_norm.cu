/// @file
/// Write a fused add and RMSNorm in bf16, from a blank page.
///
/// For each row, x = hidden + residual, and out = x · rsqrt(mean(x²) + epsilon) · weight. A row has
/// 1 to 16384 columns, and may have any alignment. `args.new_residual` is empty. With a GPU, your
/// kernel is then timed beside a plain add at 8192x4096. The headers of "fused_norm" will help. Its
/// `block_reduce_sum` needs whole warps, and `sizeof(WarpSums)` bytes of shared memory in the Grid.

#include "common/core/launch.cuh"
#include "common/core/norm.hpp"
#if !SKELETON
#include "common/tile/reduce.cuh"
#include "common/tile/vector_access.cuh"
#endif

using namespace ladder;

#if SKELETON
__global__ void norm_kernel(AddNorm<bf16> args) {
  // TODO: Write the kernel, and its grid below.
}

Status solve(const AddNorm<bf16>& args, const Context& context) {
  return launch<norm_kernel>({1, 256}, context, args);
}
#elif NAIVE
__global__ void norm_kernel(AddNorm<bf16> args) {
  const int row = blockIdx.x;
  float x[64];  // The loops' length is not known when they are compiled, so this is local memory.
  float squares = 0;
  for (int col = threadIdx.x; col < args.out.cols; col += 256) {
    x[col / 256] = float(args.hidden(row, col)) + float(args.residual(row, col));
    squares += x[col / 256] * x[col / 256];
  }
  const float inverse_rms = rsqrtf(block_reduce_sum(squares) / args.out.cols + args.epsilon);
  for (int col = threadIdx.x; col < args.out.cols; col += 256) {
    args.out(row, col) = bf16(x[col / 256] * inverse_rms * float(args.weight(0, col)));
  }
}

Status solve(const AddNorm<bf16>& args, const Context& context) {
  return launch<norm_kernel>({args.out.rows, 256, sizeof(WarpSums)}, context, args);
}
#else
constexpr int vectors = 2;  // Each thread keeps this many, so 1024 threads keep the longest row.
constexpr int width = vector_size<bf16>;

/// A block takes a row, and has only as many warps as that needs.
__global__ void norm_kernel(AddNorm<bf16> args) {
  const int row = blockIdx.x;
  const auto column = [](int v) -> int { return (v * blockDim.x + threadIdx.x) * width; };
  float x[vectors][width];
  float squares = 0;
#pragma unroll
  for (int v = 0; v < vectors; ++v) {
    const Vector<bf16> hidden = load_vector(args.hidden, row, column(v));
    const Vector<bf16> residual = load_vector(args.residual, row, column(v));
    for (int i = 0; i < width; ++i) {
      x[v][i] = float(hidden[i]) + float(residual[i]);
      squares += x[v][i] * x[v][i];
    }
  }
  const float inverse_rms = rsqrtf(block_reduce_sum(squares) / args.out.cols + args.epsilon);
#pragma unroll
  for (int v = 0; v < vectors; ++v) {
    Vector<bf16> out = load_vector(args.weight, 0, column(v));
    for (int i = 0; i < width; ++i) out[i] = bf16(x[v][i] * inverse_rms * float(out[i]));
    store_vector(args.out, row, column(v), out);
  }
}

Status solve(const AddNorm<bf16>& args, const Context& context) {
  const int threads = round_up(ceil_div(args.out.cols, vectors * width), warp_size);
  return launch<norm_kernel>({args.out.rows, threads, sizeof(WarpSums)}, context, args);
}
#endif
