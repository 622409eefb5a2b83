/// @file
/// Step 4: the GPU chooses the width of each tile.
///
/// A wgmma's width is part of the instruction, so the kernel holds a mainloop for each of four
/// widths. A tile takes the narrowest that covers its rows, and the producer loads no more tokens
/// than that. One launch then suits small groups and large ones, in any mixture.

#include "mainloop.cuh"

namespace ladder::grouped_gemm::steps {
namespace {

constexpr TileShape shape{.max_rows = block_m, .row_step = 32, .cols = block_n};

/// Each consumer multiplies 64 of the tile's weights by all of its tokens.
template <int width>
__device__ void consume(Mainloop& loop, PipelineState& state, const Problem& problem,
                        const Tile& tile, int warp) {
  const int row = warp / ptx::warpgroup_warps * ptx::wgmma_m;
  ptx::WgmmaAccumulator<width> acc = {};
  loop.mma(acc, state, problem.k_tiles, [&](const Stage& stage) {
    multiply_tile<width>(acc, stage.weights.elements[row], stage.tokens.elements[0]);
  });
  store_transposed(problem.c_of(tile).from(0, warp * fragment_rows), acc);
}

/// Runs the narrowest mainloop, from `width` up, that has room for the tile's rows.
template <int width = shape.row_step>
__device__ void consume_narrowest(Mainloop& loop, PipelineState& state, const Problem& problem,
                                  const Tile& tile, int warp) {
  if constexpr (width < shape.max_rows) {
    constexpr int wider = width + shape.row_step;
    if (tile.rows > width) return consume_narrowest<wider>(loop, state, problem, tile, warp);
  }
  consume<width>(loop, state, problem, tile, warp);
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
      consume_narrowest(loop, state, problem, tile, warp);
    } else if (ptx::elect_sync()) {
      loop.load(state, problem, tile);
    }
  }
  problem.clear_unused_rows();
}

}  // namespace

Status any_width(const GroupedGemm<bf16>& args, const Context& context) {
  return with_problem(args, context, shape.row_step, [&](const Problem& problem) {
    const Grid grid{current_device().sm_count, threads, sizeof(Mainloop)};
    return launch<gemm_kernel>(grid, context, problem);
  });
}

}  // namespace ladder::grouped_gemm::steps
