/// @file
/// Step 1: a GEMM, and then a kernel for the gate.
///
/// The product goes through the workspace. It stays in fp32 there, so that C is rounded only once.

#include "../mainloop.cuh"
#include "common/core/workspace.hpp"
#include "steps.hpp"

namespace ladder::fused_epilogues::steps {
namespace {

using namespace basic;

constexpr int width = vector_size<float>;

__global__ void __launch_bounds__(threads) gemm_kernel(AnyGemm<bf16> args, Matrix<float> product) {
  const Position tile = tile_corner(product, block_m, block_n, blockIdx.x);
  Accumulator acc = {};
  mainloop(acc, args, tile.row, tile.col, tile.col + half_n);

#pragma unroll
  for (int i = 0; i < fragments_m; ++i) {
    const Matrix<float> out = product.from(tile.row + fragment_top(i), tile.col);
#pragma unroll
    for (int j = 0; j < fragments_n; ++j) {
      for (int e = 0; e < 4; e += 2) {
        const auto [row, col] = fragment_position(threadIdx.x % warp_size, e);
        if (!out.contains(row, j * fragment_cols + col)) continue;
        auto* pair = reinterpret_cast<float2*>(&out(row, j * fragment_cols + col));
        *pair = {acc[i][j][e], acc[i][j][e + 1]};
      }
    }
  }
}

/// Each thread reads four gates and their four up values, which lie half a row further on.
__global__ void __launch_bounds__(threads)
    gate_kernel(Matrix<const float> product, Matrix<bf16> c, GateEpilogue epilogue) {
  const auto [row, first] = tile_corner(c, 1, threads * width, blockIdx.x);
  const int col = first + static_cast<int>(threadIdx.x) * width;
  if (col >= c.cols) return;
  const Vector<float> gate = load_vector(&product(row, col));
  const Vector<float> up = load_vector(&product(row, c.cols + col));
  *reinterpret_cast<uint2*>(&c(row, col)) = {
      pack<bf16>(epilogue(gate[0], up[0]), epilogue(gate[1], up[1])),
      pack<bf16>(epilogue(gate[2], up[2]), epilogue(gate[3], up[3]))};
}

}  // namespace

Status two_kernels(const FusedGemm<bf16>& args, const Context& context) {
  if (const auto status = early_exit(args, context)) return *status;
  const Matrix<bf16>& c = args.c;
  if (!args.epilogue.gated() || !c.rows_aligned() || c.cols % width != 0) {
    return Status::refused("this step needs a gate, and aligned rows of C in multiples of 4");
  }
  if (usable_workspace(args, context) < workspace_bytes_for<float>(c.rows, 2 * c.cols)) {
    return Status::refused("this step needs a workspace for the product in fp32");
  }
  Context rest = context;
  const Matrix<float> product = take_matrix<float>(rest, c.rows, 2 * c.cols);
  const Grid grid{tile_count(product, block_m, block_n), threads, sizeof(Stage<bf16>)};
  const Status status = launch<gemm_kernel>(grid, context, args, product);
  if (!status.ok()) return status;
  return launch<gate_kernel>({tile_count(c, 1, threads * width), threads}, context,
                             product.read_only(), c, GateEpilogue(args.epilogue.gate));
}

}  // namespace ladder::fused_epilogues::steps
