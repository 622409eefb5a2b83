/// @file
/// Step 1: a launch for each expert, of chapter 12's kernel with 128×128 tiles.
///
/// Only the GPU knows how many rows an expert has. So each grid covers all of C, in case that
/// expert has every row, and the blocks that find themselves below the group's end do nothing.

#include "mainloop.cuh"

namespace ladder::grouped_gemm::steps {
namespace {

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

/// Returns how many rows the first `experts` groups have together. The whole warp calls this.
__device__ int rows_before(const Problem& problem, int experts) {
  int end = 0;
  for (int expert = threadIdx.x % warp_size; expert < experts; expert += warp_size) {
    end = max(end, problem.ends(0, expert));
  }
  return min(__reduce_max_sync(all_lanes, end), problem.c.rows);
}

__global__ void __launch_bounds__(threads, 1)
    gemm_kernel(const __grid_constant__ Problem problem, int expert) {
  if (expert == 0) problem.clear_unused_rows();
  const int start = rows_before(problem, expert);
  const int rows = rows_before(problem, expert + 1) - start;
  const auto [row, col] = tile_corner(problem.c, block_m, block_n, blockIdx.x);
  if (row >= rows) return;

  auto& loop = shared_memory<Mainloop>();
  const int warp = ptx::warp_index();
  loop.init();

  PipelineState state;
  const Tile tile{expert, start + row, min(block_m, rows - row), col};
  if (warp < consumer_warps) {
    consume(loop, state, problem, tile, warp);
  } else if (ptx::elect_sync()) {
    loop.load(state, problem, tile);
  }
}

}  // namespace

Status launch_each(const GroupedGemm<bf16>& args, const Context& context) {
  return with_problem(args, context, block_m, [&](const Problem& problem) {
    const Grid grid{tile_count(args.c, block_m, block_n), threads, sizeof(Mainloop)};
    Status status;
    for (int expert = 0; expert < args.b.count && status.ok(); ++expert) {
      status = launch<gemm_kernel>(grid, context, problem, expert);
    }
    return status;
  });
}

}  // namespace ladder::grouped_gemm::steps
