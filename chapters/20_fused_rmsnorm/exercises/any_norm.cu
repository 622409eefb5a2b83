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
#else
constexpr int vectors = 2;  // Each thread keeps this many, so 1024 threads keep the longest row.
constexpr int width = vector_size<bf16>;

/// A block takes a row, and has only as many warps as that needs.
__global__ void __launch_bounds__(1024) norm_kernel(AddNorm<bf16> args) {
  const int row = blockIdx.x;
  const auto column = [](int v) -> int { return (v * blockDim.x + threadIdx.x) * width; };
  Vector<bf16> hidden[vectors];
  Vector<bf16> residual[vectors];
#pragma unroll
  for (int v = 0; v < vectors; ++v) {  // All the loads start before any is waited for.
    hidden[v] = load_vector(args.hidden, row, column(v));
    residual[v] = load_vector(args.residual, row, column(v));
  }
  const auto x = [&](int v, int i) { return float(hidden[v][i]) + float(residual[v][i]); };
  float squares = 0;
  for (int e = 0; e < vectors * width; ++e) {
    squares += x(e / width, e % width) * x(e / width, e % width);
  }
  const float inverse_rms = rsqrtf(block_reduce_sum(squares) / args.out.cols + args.epsilon);
#endif
#if NAIVE
#pragma unroll 1
#elif !SKELETON
#pragma unroll
#endif
#if !SKELETON
for (int v = 0; v < vectors; ++v) {
  Vector<bf16> out = load_vector(args.weight, 0, column(v));
  for (int i = 0; i < width; ++i) out[i] = bf16(x(v, i) * inverse_rms * float(out[i]));
  store_vector(args.out, row, column(v), out);
}
}

Status solve(const AddNorm<bf16>& args, const Context& context) {
  const int threads = round_up(ceil_div(args.out.cols, vectors * width), warp_size);
  return launch<norm_kernel>({args.out.rows, threads, sizeof(WarpSums)}, context, args);
}
#endif
