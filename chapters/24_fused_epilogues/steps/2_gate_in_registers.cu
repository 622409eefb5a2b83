/// @file
/// Step 2: the gate moves into the GEMM's epilogue.
///
/// A tile of B is now 64 gate rows and the 64 up rows that belong to them. So each thread ends the
/// mainloop with both factors of its results, and the product never reaches memory.

#include "../mainloop.cuh"
#include "steps.hpp"

namespace ladder::fused_epilogues::steps {
namespace {

using namespace basic;

__global__ void __launch_bounds__(threads) gemm_kernel(AnyGemm<bf16> args, GateEpilogue epilogue) {
  const Position tile = tile_corner(args.c, block_m, half_n, blockIdx.x);
  Accumulator acc = {};
  mainloop(acc, args, tile.row, tile.col, tile.col + args.c.cols);

#pragma unroll
  for (int i = 0; i < fragments_m; ++i) {
    float out[fragments_n / 2][4];
#pragma unroll
    for (int j = 0; j < fragments_n / 2; ++j) {
      for (int e = 0; e < 4; ++e)
        out[j][e] = epilogue(acc[i][j][e], acc[i][j + fragments_n / 2][e]);
    }
    store_fragments(args.c.from(tile.row + fragment_top(i), tile.col), out);
  }
}

}  // namespace

Status gate_in_registers(const FusedGemm<bf16>& args, const Context& context) {
  if (const auto status = early_exit(args, context)) return *status;
  if (!args.epilogue.gated()) return Status::refused("this step needs a gate");
  const Grid grid{tile_count(args.c, block_m, half_n), threads, sizeof(Stage<bf16>)};
  return launch<gemm_kernel>(grid, context, args, GateEpilogue(args.epilogue.gate));
}

}  // namespace ladder::fused_epilogues::steps
