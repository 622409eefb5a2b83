/// @file
/// Chapter 12: one warpgroup loads, two multiply, and nobody waits for the whole block.
///
/// Chapter 11 drained the tensor cores and met at a barrier after every tile. Here two mbarriers
/// hand each stage back and forth between the producer and the consumers, so the next wgmmas queue
/// behind the running ones, and one block with twice the `block_n` keeps an SM busy.

#include "common/core/launch.cuh"
#include "common/ptx/tma.cuh"
#include "common/tile/pipeline.cuh"
#include "common/tile/store_fragments.cuh"
#include "common/tile/tensor_map.hpp"
#include "common/tile/tile_order.hpp"
#include "common/tile/wgmma_tile.cuh"
#include "kernel.hpp"

namespace ladder::warp_specialization {
namespace {

constexpr int block_m = 128;
constexpr int block_n = 256;
constexpr int block_k = swizzle_cols;
constexpr int stages = 4;
constexpr int consumers = block_m / ptx::wgmma_m;
constexpr int threads = (consumers + 1) * ptx::warpgroup_size;
constexpr int producer_registers = 40;
constexpr int consumer_registers = 232;
static_assert(ptx::registers_suffice(producer_registers, consumers, consumer_registers));

/// A stage holds one tile of A and one tile of B in shared memory.
struct Stage {
  SwizzledTile<fp16, block_m> a;
  SwizzledTile<fp16, block_n> b;
};

struct Shared {
  Stage stage[stages];
  Pipeline<stages> pipeline;
};

/// The kernel's parameters describe A and B by tensor maps, because TMA loads them.
struct Params {
  CUtensorMap a;
  CUtensorMap b;
  Matrix<fp16> c;
  int k_tiles;  // The number of tiles along K.
};

/// The producer is one thread, which starts the TMA loads of every tile along K. It runs ahead of
/// the consumers until every stage of the pipeline is full.
__device__ void produce(Shared& shared, const Params& params, Position tile) {
  PipelineState state;
  for (int k_tile = 0; k_tile < params.k_tiles; ++k_tile, state.advance(stages)) {
    Stage& stage = shared.stage[state.stage];
    ptx::Barrier& full = shared.pipeline.producer_acquire(state, sizeof(Stage));
    ptx::cp_async_bulk_tensor_load(&stage.a, params.a, {tile.row, k_tile * block_k}, full);
    ptx::cp_async_bulk_tensor_load(&stage.b, params.b, {tile.col, k_tile * block_k}, full);
  }
}

/// A consumer is one warpgroup, which runs the mainloop and the epilogue for 64 rows of the tile.
__device__ void consume(Shared& shared, const Params& params, Position tile, int warpgroup) {
  ptx::WgmmaAccumulator<block_n> acc = {};
  PipelineState state;
  PipelineState previous;
  for (int k_tile = 0; k_tile < params.k_tiles; ++k_tile, state.advance(stages)) {
    Stage& stage = shared.stage[state.stage];
    shared.pipeline.consumer_wait(state);
    multiply_tile<block_n>(acc, stage.a.elements[warpgroup * ptx::wgmma_m], stage.b.elements[0]);
    // Leave this stage's wgmmas in flight, and wait for the previous stage's, which frees it.
    ptx::wgmma_wait_group<1>();
    if (k_tile > 0) shared.pipeline.consumer_release(previous);
    previous = state;
  }
  ptx::wgmma_wait_group<0>(acc);
  const int warp = threadIdx.x / warp_size;
  store_fragments(params.c.from(tile.row + warp * fragment_rows, tile.col), acc);
}

__global__ void __launch_bounds__(threads, 1) gemm_kernel(const __grid_constant__ Params params) {
  auto& shared = shared_memory<Shared>();
  const Position tile = tile_corner(params.c, block_m, block_n, blockIdx.x);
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

Status gemm(const GemmNT<fp16>& args, const Context& context) {
  if (const auto status = early_exit(args, context)) return *status;
  TensorMaps maps;
  const Params params{maps.describe(args.a, block_m), maps.describe(args.b, block_n), args.c,
                      ceil_div(args.a.cols, block_k)};
  if (!maps.status().ok()) return maps.status();
  const Grid grid{tile_count(args.c, block_m, block_n), threads, sizeof(Shared)};
  return launch<gemm_kernel>(grid, context, params);
}

Tiling tiling() { return {block_m, block_n, block_k, stages}; }

}  // namespace ladder::warp_specialization
