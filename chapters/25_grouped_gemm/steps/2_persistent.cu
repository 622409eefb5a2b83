/// @file
/// Step 2: one persistent kernel for all the experts.
///
/// The tiles of all the groups form one list, and a block takes every `gridDim.x`th of them. Each
/// warp works that list out for itself from the groups' ends, so the grid depends on no size.

#include "mainloop.cuh"

namespace ladder::grouped_gemm::steps {
namespace {

constexpr TileShape shape{.max_rows = block_m, .row_step = block_m, .cols = block_n};

/// Each consumer multiplies 64 of the tile's tokens by all of its weights.
__device__ void consume(Mainloop& loop, PipelineState& state, const Problem& problem,
                        const Tile& tile, int warp) {
  const int row = warp / ptx::warpgroup_warps * ptx::wgmma_m;
  ptx::WgmmaAccumulator<block_n> acc = {};
  loop.mma(acc, state, problem.k_tiles, [&](const Stage& stage) {
    multiply_tile<block_n>(acc, stage.tokens.elements[row], stage.weights.elements[0]);
  });
  store_fragments(problem.c_of(tile).from(warp * fragment_rows, 0), acc);
}

__global__ void __launch_bounds__(threads, 1) gemm_kernel(const __grid_constant__ Problem problem) {
  auto& loop = shared_memory<Mainloop>();
  const int warp = ptx::warp_index();
  loop.init();

  PipelineState state;
  GroupScheduler scheduler(problem.ends, problem.c.rows, problem.c.cols, shape);
  for (unsigned index = blockIdx.x;; index += gridDim.x) {
    const Tile tile = scheduler.find(index);
    if (tile.rows == 0) break;
    if (warp < consumer_warps) {
      consume(loop, state, problem, tile, warp);
    } else if (ptx::elect_sync()) {
      loop.load(state, problem, tile);
    }
  }
  problem.clear_unused_rows();
}

}  // namespace

Status persistent(const GroupedGemm<bf16>& args, const Context& context) {
  return with_problem(args, context, shape.row_step, [&](const Problem& problem) {
    const Grid grid{current_device().sm_count, threads, sizeof(Mainloop)};
    return launch<gemm_kernel>(grid, context, problem);
  });
}

}  // namespace ladder::grouped_gemm::steps
