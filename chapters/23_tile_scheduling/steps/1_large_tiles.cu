/// @file
/// Step 1: a persistent kernel with 128×256 tiles, which is where chapter 13 left us.
///
/// A block stays on its SM, and takes every `gridDim.x`th tile. The kernel lasts as long as the
/// block with the most tiles, however few the others have, and however little of a tile lies in C.

#include "mainloop.cuh"

namespace ladder::tile_scheduling::steps {
namespace {

constexpr int block_n = 256;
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

Status large_tiles(const GemmNT<fp16>& args, const Context& context) {
  if (const auto status = early_exit(args, context)) return *status;
  TensorMaps maps;
  const Problem problem = Loop::describe(args, maps);
  if (!maps.status().ok()) return maps.status();
  const int blocks = min(problem.tiles.count(), current_device().sm_count);
  return launch<gemm_kernel>({blocks, threads, sizeof(Loop)}, context, problem);
}

}  // namespace ladder::tile_scheduling::steps
