/// @file
/// Step 1: the plain fused kernel.
///
/// Chapter 19's two kernels become one. A block takes a row, and each thread keeps its sums in
/// registers, in fp32, from the add until the reduction has given it the row's scale.

#include "common/core/launch.cuh"
#include "common/tile/reduce.cuh"
#include "common/tile/vector_access.cuh"
#include "steps.hpp"

namespace ladder::fused_rmsnorm::steps {
namespace {

constexpr int threads = 256;
constexpr int blocks_per_sm = 4;  // This allows the compiler 64 registers a thread.
constexpr int vectors = 2;        // Each thread keeps this many vectors of the row.
constexpr int width = vector_size<bf16>;
constexpr int max_cols = threads * vectors * width;

/// Returns the first column of this thread's vector `v`.
__device__ int column(int v) { return (v * threads + threadIdx.x) * width; }

__global__ void __launch_bounds__(threads, blocks_per_sm) norm_kernel(AddNorm<bf16> args) {
  const int row = blockIdx.x;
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

  const float inverse_rms =
      rsqrtf(block_reduce_sum(squares) / static_cast<float>(args.out.cols) + args.epsilon);

#pragma unroll
  for (int v = 0; v < vectors; ++v) {
    const Vector<bf16> weight = load_vector(args.weight, 0, column(v));
    Vector<bf16> out;
    for (int i = 0; i < width; ++i) out[i] = bf16(x[v][i] * inverse_rms * float(weight[i]));
    store_vector(args.out, row, column(v), out);
  }
}

}  // namespace

Status fused(const AddNorm<bf16>& args, const Context& context) {
  if (const auto status = early_exit(args)) return *status;
  if (args.out.cols > max_cols) return Status::refused("this step keeps at most 4096 columns");
  if (!args.new_residual.empty()) return Status::refused("this step stores no new residual");
  return launch<norm_kernel>({args.out.rows, threads, sizeof(WarpSums)}, context, args);
}

}  // namespace ladder::fused_rmsnorm::steps
