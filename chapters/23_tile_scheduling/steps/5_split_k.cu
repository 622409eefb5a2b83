/// @file
/// Step 5: split-K. Where there are too few tiles for the clusters, several share each tile's K.
///
/// Each writes its partials to the workspace, and a second kernel adds them up in a fixed order.

#include <algorithm>

#include "mainloop.cuh"
#include "partials.cuh"
#include "turns.cuh"

namespace ladder::tile_scheduling::steps {
namespace {

constexpr int block_n = 128;
constexpr int cluster = 2;
using Loop = Mainloop<block_n, cluster>;
static_assert(cluster * block_n == Partials::cols);

struct Shared {
  Loop loop;
  Turns turns;
};

struct Schedule {
  int splits;          ///< The parts into which each tile's K is divided.
  Partials* partials;  ///< One for each split of each tile.
};

/// Calls `visit` with each Work of this block's cluster. A tile's splits are numbered in a row.
template <typename F>
__device__ void for_each_work(const Problem& problem, const Schedule& schedule, const F& visit) {
  const int clusters = gridDim.x / cluster;
  const int splits = schedule.splits;
  const int share = problem.k_tiles / splits;
  const int longer = problem.k_tiles % splits;  // This many splits take one more K tile.
  for (int i = blockIdx.x / cluster; i < problem.tiles.count() * splits; i += clusters) {
    const int split = i % splits;
    visit(Work{i / splits, split * share + min(split, longer), share + (split < longer ? 1 : 0),
               splits > 1 ? &schedule.partials[i] : nullptr});
  }
}

__global__ void __launch_bounds__(threads, 1)
    gemm_kernel(const __grid_constant__ Problem problem, Schedule schedule) {
  Shared& shared = ptx::keep_address(shared_memory<Shared>());
  Loop& loop = shared.loop;
  const int warpgroup = ptx::warpgroup_index();
  shared.turns.init();
  loop.init(1);  // Only one consumer reads each stage.

  PipelineState state;
  if (warpgroup < consumers) {
    Accumulator<2, block_n> acc = {};
    int visits = 0;
    for_each_work(problem, schedule, [&](const Work& work) {
      const int turn = visits++;
      if (turn % consumers != warpgroup) return Loop::skip(state, work.k_tiles);
      shared.turns.wait_for(turn);
      loop.mma(acc, state, work.k_tiles);
      shared.turns.finish(turn);
      loop.mma_tail(acc, state);
      if (work.partials != nullptr) return store_partials(*work.partials, acc);
      const Position tile = Loop::corner(problem, work.tile);
      loop.store(acc, problem.c.from(tile.row, tile.col));
    });
  } else if (ptx::elect_sync()) {
    for_each_work(problem, schedule, [&](const Work& work) {
      loop.load(state, problem, Loop::corner(problem, work.tile), work.k_tiles, work.first_k_tile);
    });
    loop.load_tail(state);
  }
}

__global__ void add_kernel(const __grid_constant__ Problem problem, Schedule schedule) {
  const int tile = blockIdx.x / add_blocks;
  const int first = tile * schedule.splits;
  add_partials(problem, tile, &schedule.partials[first], schedule.splits);
}

}  // namespace

Status split_k(const GemmNT<fp16>& args, const Context& context) {
  if (const auto status = early_exit(args, context)) return *status;
  TensorMaps maps;
  const Problem problem = Loop::describe(args, maps);
  if (!maps.status().ok()) return maps.status();

  // Split K until the wave is full, the splits are too short, or the workspace is used up.
  const int tiles = problem.tiles.count();
  const int clusters = current_device().sm_count / cluster;
  const int wanted = min(clusters / tiles, args.a.cols / min_split_k);
  const int splits = std::max(1, min(wanted, room_for_partials(args, context) / tiles));
  const Schedule schedule{splits, static_cast<Partials*>(context.workspace)};

  const Grid grid{std::int64_t{min(tiles * splits, clusters)} * cluster, threads, sizeof(Shared),
                  cluster};
  const Status status = launch<gemm_kernel>(grid, context, problem, schedule);
  if (!status.ok() || splits == 1) return status;
  return launch<add_kernel>({std::int64_t{tiles} * add_blocks, add_threads}, context, problem,
                            schedule);
}

}  // namespace ladder::tile_scheduling::steps
