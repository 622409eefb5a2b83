/// @file
/// Step 2: 128×128 tiles. Only `block_n` has changed.
///
/// Twice as many tiles reach more SMs, and waste less at C's edge and in the last wave. The price
/// is a third more bytes from L2 for each multiply-add.

#include "mainloop.cuh"

namespace ladder::tile_scheduling::steps {
namespace {

constexpr int block_n = 128;
using Loop = Mainloop<block_n>;

/// Calls `work` with the corner of each of this block's tiles.
template <typename F>
__device__ void for_each_tile(const Problem& problem, const F& work) {
  for (int index = blockIdx.x; index < problem.tiles.count(); index += gridDim.x) {
    work(Loop::corner(problem, index));
  }
}

/// The two consumers are cooperative: each computes 64 rows of every tile.
__global__ void __launch_bounds__(threads, 1) gemm_kernel(const __grid_constant__ Problem problem) {
  auto& loop = shared_memory<Loop>();
  const int warpgroup = ptx::warpgroup_index();
  loop.init(consumers);

  PipelineState state;
  if (warpgroup < consumers) {
    const int row = warpgroup * ptx::wgmma_m;
    Accumulator<1, block_n> acc = {};
    for_each_tile(problem, [&](Position tile) {
      loop.mma(acc, state, problem.k_tiles, row);
      loop.mma_tail(acc, state);
      loop.store(acc, problem.c.from(tile.row + row, tile.col));
    });
  } else if (ptx::elect_sync()) {
    for_each_tile(problem,
                  [&](Position tile) { loop.load(state, problem, tile, problem.k_tiles); });
  }
}

}  // namespace

Status small_tiles(const GemmNT<fp16>& args, const Context& context) {
  if (const auto status = early_exit(args, context)) return *status;
  TensorMaps maps;
  const Problem problem = Loop::describe(args, maps);
  if (!maps.status().ok()) return maps.status();
  const int blocks = min(problem.tiles.count(), current_device().sm_count);
  return launch<gemm_kernel>({blocks, threads, sizeof(Loop)}, context, problem);
}

}  // namespace ladder::tile_scheduling::steps
