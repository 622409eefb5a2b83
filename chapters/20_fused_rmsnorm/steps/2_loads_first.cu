/// @file
/// Step 2: the loads come first, so that their waits overlap.
///
/// Step 1 waits for memory four times in a row: for each of a thread's two vectors, and then for
/// each of its weights. This kernel takes only rows that fill the block exactly, so that no edge
/// test stands between the loads, and asks for the weights before the reduction.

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
constexpr int cols = threads * vectors * width;

/// Returns the first column of this thread's vector `v`.
__device__ int column(int v) { return (v * threads + threadIdx.x) * width; }

__global__ void __launch_bounds__(threads, blocks_per_sm) norm_kernel(AddNorm<bf16> args) {
  const int row = blockIdx.x;
  Vector<bf16> hidden[vectors];
  Vector<bf16> residual[vectors];
  Vector<bf16> weight[vectors];
#pragma unroll
  for (int v = 0; v < vectors; ++v) {
    hidden[v] = load_vector(&args.hidden(row, column(v)));
    residual[v] = load_vector(&args.residual(row, column(v)));
    weight[v] = load_vector(&args.weight(0, column(v)));
  }

  float x[vectors][width];
  float squares = 0;
#pragma unroll
  for (int v = 0; v < vectors; ++v) {
    for (int i = 0; i < width; ++i) {
      x[v][i] = float(hidden[v][i]) + float(residual[v][i]);
      squares += x[v][i] * x[v][i];
    }
  }

  const float inverse_rms = rsqrtf(block_reduce_sum(squares) / cols + args.epsilon);

#pragma unroll
  for (int v = 0; v < vectors; ++v) {
    Vector<bf16> out;
    for (int i = 0; i < width; ++i) out[i] = bf16(x[v][i] * inverse_rms * float(weight[v][i]));
    store_global(&args.out(row, column(v)), out);
  }
}

}  // namespace

Status loads_first(const AddNorm<bf16>& args, const Context& context) {
  if (const auto status = early_exit(args)) return *status;
  if (!args.new_residual.empty()) return Status::refused("this step stores no new residual");
  if (args.out.cols != cols || !args.hidden.rows_aligned() || !args.residual.rows_aligned() ||
      !args.weight.rows_aligned() || !args.out.rows_aligned()) {
    return Status::refused("this step takes only aligned rows of 4096 columns");
  }
  return launch<norm_kernel>({args.out.rows, threads, sizeof(WarpSums)}, context, args);
}

}  // namespace ladder::fused_rmsnorm::steps
