/// @file
/// Step 2: the loads of the scales overlap the wgmmas.
///
/// A consumer asks for each stage's scales one stage early. When its wgmmas have finished, only the
/// multiply-adds stand between them and the next stage's.

#include "common/core/launch.cuh"
#include "common/ptx/tma.cuh"
#include "common/tile/pipeline.cuh"
#include "common/tile/store_fragments.cuh"
#include "common/tile/tensor_map.hpp"
#include "common/tile/tile_order.hpp"
#include "common/tile/wgmma_tile.cuh"
#include "steps.hpp"

namespace ladder::fp8_wgmma::steps {
namespace {

constexpr int block_m = 128;
constexpr int block_n = scale_block;  // Half of chapter 12's, to fit two accumulators.
constexpr int block_k = scale_block;
constexpr int stages = 5;
constexpr int consumers = block_m / ptx::wgmma_m;
constexpr int threads = (consumers + 1) * ptx::warpgroup_size;
constexpr int producer_registers = 40;
constexpr int consumer_registers = 232;
static_assert(ptx::registers_suffice(producer_registers, consumers, consumer_registers));

/// A stage holds one tile of A and one tile of B in shared memory.
struct Stage {
  SwizzledTile<e4m3, block_m> a;
  SwizzledTile<e4m3, block_n> b;
};

struct Shared {
  Stage stage[stages];
  Pipeline<stages> pipeline;
};

/// The kernel's parameters describe A and B by tensor maps, because TMA loads them.
struct Params {
  CUtensorMap a;
  CUtensorMap b;
  ScaledGemm<e4m3> args;
  int k_tiles;  // The number of tiles along K.
};

/// The producer is one thread, which starts the TMA loads of every tile along K.
__device__ void produce(Shared& shared, const Params& params, Position tile) {
  PipelineState state;
  for (int k_tile = 0; k_tile < params.k_tiles; ++k_tile, state.advance(stages)) {
    Stage& stage = shared.stage[state.stage];
    ptx::Barrier& full = shared.pipeline.producer_acquire(state, sizeof(Stage));
    ptx::cp_async_bulk_tensor_load(&stage.a, params.a, {tile.row, k_tile * block_k}, full);
    ptx::cp_async_bulk_tensor_load(&stage.b, params.b, {tile.col, k_tile * block_k}, full);
  }
}

using Accumulator = ptx::WgmmaAccumulator<block_n>;

/// The scales that one thread needs for one stage: those of its two rows of A, and the tile's of B.
struct ThreadScales {
  float a[2];
  float b;
};

/// Loads a thread's scales. `corner` is that of its warp's 16 rows in C. A row beyond C's edge gets
/// the last row's scale, and is never stored.
__device__ ThreadScales load_scales(const ScaledGemm<e4m3>& args, Position corner, int k_tile) {
  const int upper = corner.row + fragment_position(threadIdx.x % warp_size, 0).row;
  const int last = args.c.rows - 1;
  return {{args.a_scale(min(upper, last), k_tile),
           args.a_scale(min(upper + fragment_rows / 2, last), k_tile)},
          args.b_scale(corner.col / scale_block, k_tile)};
}

/// Scales the partial accumulator, and adds it to the main one.
__device__ void promote(Accumulator& acc, const Accumulator& partial, const ThreadScales& scales) {
  const float scale[2] = {scales.a[0] * scales.b, scales.a[1] * scales.b};
#pragma unroll
  for (int j = 0; j < block_n / fragment_cols; ++j) {
    for (int e = 0; e < 4; ++e) acc[j][e] += partial[j][e] * scale[e / 2];
  }
}

/// A consumer is one warpgroup, which runs the mainloop and the epilogue for 64 rows of the tile.
__device__ void consume(Shared& shared, const Params& params, Position tile, int warpgroup) {
  const Position corner{tile.row + ptx::warp_index() * fragment_rows, tile.col};
  Accumulator acc = {};
  Accumulator partial = {};
  ThreadScales next = load_scales(params.args, corner, 0);
  PipelineState state;
  for (int k_tile = 0; k_tile < params.k_tiles; ++k_tile, state.advance(stages)) {
    Stage& stage = shared.stage[state.stage];
    shared.pipeline.consumer_wait(state);
    multiply_tile<block_n>(partial, stage.a.elements[warpgroup * ptx::wgmma_m], stage.b.elements[0],
                           false);
    const ThreadScales scales = next;
    next = load_scales(params.args, corner, min(k_tile + 1, params.k_tiles - 1));
    ptx::wgmma_wait_group<0>(partial);
    shared.pipeline.consumer_release(state);
    promote(acc, partial, scales);
  }
  store_fragments(params.args.c.from(corner.row, corner.col), acc);
}

__global__ void __launch_bounds__(threads, 1) gemm_kernel(const __grid_constant__ Params params) {
  auto& shared = shared_memory<Shared>();
  const Position tile = tile_corner(params.args.c, block_m, block_n, blockIdx.x);
  const int warpgroup = ptx::warpgroup_index();

  shared.pipeline.init(consumers * ptx::warpgroup_warps);
  __syncthreads();

  if (warpgroup == consumers) {
    ptx::setmaxnreg_dec<producer_registers>();
    if (threadIdx.x % ptx::warpgroup_size < warp_size && ptx::elect_sync()) {
      produce(shared, params, tile);
    }
  } else {
    ptx::setmaxnreg_inc<consumer_registers>();
    consume(shared, params, tile, warpgroup);
  }
}

}  // namespace

Status early_scales(const ScaledGemm<e4m3>& args, const Context& context) {
  if (const auto status = early_exit(args, context)) return *status;
  TensorMaps maps;
  const Params params{maps.describe(args.a, block_m), maps.describe(args.b, block_n), args,
                      ceil_div(args.a.cols, block_k)};
  if (!maps.status().ok()) return maps.status();
  const Grid grid{tile_count(args.c, block_m, block_n), threads, sizeof(Shared)};
  return launch<gemm_kernel>(grid, context, params);
}

}  // namespace ladder::fp8_wgmma::steps
