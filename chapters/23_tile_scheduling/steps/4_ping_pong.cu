/// @file
/// Step 4: ping-pong. Each consumer takes every other tile, the whole of it, and they take turns.
///
/// Cooperative consumers reach their epilogues together, and the tensor cores rest meanwhile. Now
/// one consumer stores its tile while the other multiplies the next.

#include "mainloop.cuh"
#include "turns.cuh"

namespace ladder::tile_scheduling::steps {
namespace {

constexpr int block_n = 128;
constexpr int cluster = 2;
using Loop = Mainloop<block_n, cluster>;

struct Shared {
  Loop loop;
  Turns turns;
};

/// Calls `work` with the corner of each of this block's tiles. At C's right edge a tile may lie
/// wholly outside. Its block still runs it, because the other block needs its loads.
template <typename F>
__device__ void for_each_tile(const Problem& problem, const F& work) {
  const int clusters = gridDim.x / cluster;
  for (int index = blockIdx.x / cluster; index < problem.tiles.count(); index += clusters) {
    work(Loop::corner(problem, index));
  }
}

__global__ void __launch_bounds__(threads, 1) gemm_kernel(const __grid_constant__ Problem problem) {
  Shared& shared = ptx::keep_address(shared_memory<Shared>());
  Loop& loop = shared.loop;
  const int warpgroup = ptx::warpgroup_index();
  shared.turns.init();
  loop.init(1);  // Only one consumer reads each stage.

  PipelineState state;
  if (warpgroup < consumers) {
    Accumulator<2, block_n> acc = {};
    int visits = 0;
    for_each_tile(problem, [&](Position tile) {
      const int turn = visits++;
      if (turn % consumers != warpgroup) return Loop::skip(state, problem.k_tiles);
      shared.turns.wait_for(turn);
      loop.mma(acc, state, problem.k_tiles);
      shared.turns.finish(turn);
      loop.mma_tail(acc, state);
      loop.store(acc, problem.c.from(tile.row, tile.col));
    });
  } else if (ptx::elect_sync()) {
    for_each_tile(problem,
                  [&](Position tile) { loop.load(state, problem, tile, problem.k_tiles); });
    loop.load_tail(state);
  }
}

}  // namespace

Status ping_pong(const GemmNT<fp16>& args, const Context& context) {
  if (const auto status = early_exit(args, context)) return *status;
  TensorMaps maps;
  const Problem problem = Loop::describe(args, maps);
  if (!maps.status().ok()) return maps.status();
  const int clusters = min(problem.tiles.count(), current_device().sm_count / cluster);
  const Grid grid{std::int64_t{clusters} * cluster, threads, sizeof(Shared), cluster};
  return launch<gemm_kernel>(grid, context, problem);
}

}  // namespace ladder::tile_scheduling::steps
