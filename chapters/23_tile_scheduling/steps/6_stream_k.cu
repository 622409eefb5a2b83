/// @file
/// Step 6: stream-K. The K tiles of the last, partial wave are shared out equally among all
/// clusters.
///
/// Split-K cuts every tile at the same places. Here the last wave's tiles are laid end to end along
/// K, and cut into shares that take no notice of where a tile ends. `gemm_kernel` is step 5's.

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
  int whole_tiles;     ///< These come first, and are not divided. The rest are streamed.
  int share;           ///< The streamed K tiles that each cluster takes.
  Partials* partials;  ///< Cluster `c` leaves its part of streamed tile `t` at `c + t`.
};

/// Calls `visit` with each Work of this block's cluster: its whole tiles, and then its share of the
/// stream, which may end one tile and begin the next.
template <typename F>
__device__ void for_each_work(const Problem& problem, const Schedule& schedule, const F& visit) {
  const int clusters = gridDim.x / cluster;
  const int own = blockIdx.x / cluster;
  const int k_tiles = problem.k_tiles;
  const int stream = (problem.tiles.count() - schedule.whole_tiles) * k_tiles;
  const int end = min((own + 1) * schedule.share, stream);
  int at = own * schedule.share;
  for (int index = own; index < schedule.whole_tiles || at < end; index += clusters) {
    Work work{index, 0, k_tiles, nullptr};
    if (index >= schedule.whole_tiles) {
      const int tile = at / k_tiles;
      const int first = at % k_tiles;
      work = {schedule.whole_tiles + tile, first, min(k_tiles - first, end - at),
              &schedule.partials[own + tile]};
      at += work.k_tiles;
    }
    visit(work);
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
  const int first = tile * problem.k_tiles / schedule.share;  // The clusters that shared the tile.
  const int last = ((tile + 1) * problem.k_tiles - 1) / schedule.share;
  add_partials(problem, schedule.whole_tiles + tile, &schedule.partials[first + tile],
               last - first + 1);
}

}  // namespace

Status stream_k(const GemmNT<fp16>& args, const Context& context) {
  if (const auto status = early_exit(args, context)) return *status;
  TensorMaps maps;
  const Problem problem = Loop::describe(args, maps);
  if (!maps.status().ok()) return maps.status();

  // Stream the last wave if that shortens it, and the workspace has room.
  const int tiles = problem.tiles.count();
  const int clusters = current_device().sm_count / cluster;
  const int last_wave = tiles % clusters;
  const int stream = last_wave * problem.k_tiles;
  const int share = std::max(ceil_div(stream, clusters), min_split_k / block_k);
  const int partials = ceil_div(stream, share) + last_wave - 1;
  const int streamed =
      share < problem.k_tiles && partials <= room_for_partials(args, context) ? last_wave : 0;
  const Schedule schedule{tiles - streamed, share, static_cast<Partials*>(context.workspace)};

  const Grid grid{std::int64_t{clusters} * cluster, threads, sizeof(Shared), cluster};
  const Status status = launch<gemm_kernel>(grid, context, problem, schedule);
  if (!status.ok() || streamed == 0) return status;
  return launch<add_kernel>({std::int64_t{streamed} * add_blocks, add_threads}, context, problem,
                            schedule);
}

}  // namespace ladder::tile_scheduling::steps
