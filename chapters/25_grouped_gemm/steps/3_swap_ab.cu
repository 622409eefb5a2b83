/// @file
/// Step 3: swap A and B, so that the tokens lie on wgmma's narrow side.
///
/// A wgmma always has 64 rows, but its width may be small. With the weights as its rows and 32
/// tokens as its columns, a group of a few rows loads and multiplies a quarter of the padding. A
/// large group, though, now loads its weights once for every 32 tokens.

#include "mainloop.cuh"

namespace ladder::grouped_gemm::steps {
namespace {

constexpr int width = 32;
constexpr TileShape shape{.max_rows = width, .row_step = width, .cols = block_n};

/// Each consumer multiplies 64 of the tile's weights by all of its tokens.
__device__ void consume(Mainloop& loop, PipelineState& state, const Problem& problem,
                        const Tile& tile, int warp) {
  const int row = warp / ptx::warpgroup_warps * ptx::wgmma_m;
  ptx::WgmmaAccumulator<width> acc = {};
  loop.mma(acc, state, problem.k_tiles, [&](const Stage& stage) {
    multiply_tile<width>(acc, stage.weights.elements[row], stage.tokens.elements[0]);
  });
  store_transposed(problem.c_of(tile).from(0, warp * fragment_rows), acc);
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

Status swap_ab(const GroupedGemm<bf16>& args, const Context& context) {
  return with_problem(args, context, shape.row_step, [&](const Problem& problem) {
    const Grid grid{current_device().sm_count, threads, sizeof(Mainloop)};
    return launch<gemm_kernel>(grid, context, problem);
  });
}

}  // namespace ladder::grouped_gemm::steps
