/// @file
/// Step 3: a cluster of two blocks takes two tiles side by side, and multicasts their rows of A.
///
/// That wins back a part of what small tiles cost in L2. The scheduler now deals in the tiles of a
/// cluster, which are 128×256 again, but take half as long as step 1's.

#include "mainloop.cuh"

namespace ladder::tile_scheduling::steps {
namespace {

constexpr int block_n = 128;
constexpr int cluster = 2;
using Loop = Mainloop<block_n, cluster>;

/// Calls `work` with the corner of each of this block's tiles. At C's right edge a tile may lie
/// wholly outside. Its block still runs it, because the other block needs its loads.
template <typename F>
__device__ void for_each_tile(const Problem& problem, const F& work) {
  const int clusters = gridDim.x / cluster;
  for (int index = blockIdx.x / cluster; index < problem.tiles.count(); index += clusters) {
    work(Loop::corner(problem, index));
  }
}

/// The two consumers are cooperative: each computes 64 rows of every tile.
__global__ void __launch_bounds__(threads, 1) gemm_kernel(const __grid_constant__ Problem problem) {
  auto& loop = ptx::keep_address(shared_memory<Loop>());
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
    loop.load_tail(state);
  }
}

}  // namespace

Status multicast(const GemmNT<fp16>& args, const Context& context) {
  if (const auto status = early_exit(args, context)) return *status;
  TensorMaps maps;
  const Problem problem = Loop::describe(args, maps);
  if (!maps.status().ok()) return maps.status();
  const int clusters = min(problem.tiles.count(), current_device().sm_count / cluster);
  const Grid grid{std::int64_t{clusters} * cluster, threads, sizeof(Loop), cluster};
  return launch<gemm_kernel>(grid, context, problem);
}

}  // namespace ladder::tile_scheduling::steps
