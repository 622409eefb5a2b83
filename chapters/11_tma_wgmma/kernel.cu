/// @file
/// Chapter 11: TMA, Hopper's copy engine, and wgmma, its warpgroup MMA.
///
/// One thread loads a whole tile with one instruction, and the tensor cores read it from shared
/// memory by themselves. That is step 2's kernel, to which this one adds chapter 10's three stages.

#include "common/core/launch.cuh"
#include "common/ptx/tma.cuh"
#include "common/tile/pipeline_state.hpp"
#include "common/tile/store_fragments.cuh"
#include "common/tile/tensor_map.hpp"
#include "common/tile/tile_order.hpp"
#include "common/tile/wgmma_tile.cuh"
#include "kernel.hpp"

namespace ladder::tma_wgmma {
namespace {

constexpr int block_m = 128;
constexpr int block_n = 128;
constexpr int block_k = swizzle_cols;
constexpr int stages = 3;
constexpr int warpgroups = block_m / ptx::wgmma_m;
constexpr int threads = warpgroups * ptx::warpgroup_size;
constexpr int blocks_per_sm = 2;  // One block multiplies while the other waits.

/// A stage holds one tile of A and one tile of B in shared memory.
struct Stage {
  SwizzledTile<fp16, block_m> a;
  SwizzledTile<fp16, block_n> b;
};

struct Shared {
  Stage stage[stages];
  ptx::Barrier full[stages];  // A phase ends when the stage's bytes have landed.
};

/// The kernel's parameters describe A and B by tensor maps, because TMA loads them.
struct Params {
  CUtensorMap a;
  CUtensorMap b;
  Matrix<fp16> c;
  int k_tiles;  // The number of tiles along K.
};

/// Starts the TMA loads that fill a stage, and tells `full` how many bytes to expect. Only one
/// thread calls this. There is no edge test: TMA fills in zeros, and counts their bytes too.
__device__ void load_tile(Stage& stage, ptx::Barrier& full, const Params& params, Position tile,
                          int k_tile) {
  ptx::mbarrier_arrive_expect_tx(full, sizeof(Stage));
  ptx::cp_async_bulk_tensor_load(&stage.a, params.a, {tile.row, k_tile * block_k}, full);
  ptx::cp_async_bulk_tensor_load(&stage.b, params.b, {tile.col, k_tile * block_k}, full);
}

__global__ void __launch_bounds__(threads, blocks_per_sm)
    gemm_kernel(const __grid_constant__ Params params) {
  auto& shared = shared_memory<Shared>();
  const Position tile = tile_corner(params.c, block_m, block_n, blockIdx.x);
  const int warpgroup = ptx::warpgroup_index();

  if (threadIdx.x == 0) {
    for (ptx::Barrier& full : shared.full) ptx::mbarrier_init(full, 1);
    for (int k_tile = 0; k_tile < min(stages, params.k_tiles); ++k_tile) {
      load_tile(shared.stage[k_tile], shared.full[k_tile], params, tile, k_tile);
    }
  }
  __syncthreads();

  ptx::WgmmaAccumulator<block_n> acc = {};
  PipelineState state;
  for (int k_tile = 0; k_tile < params.k_tiles; ++k_tile, state.advance(stages)) {
    Stage& stage = shared.stage[state.stage];
    ptx::mbarrier_wait_parity(shared.full[state.stage], state.phase);
    multiply_tile<block_n>(acc, stage.a.elements[warpgroup * ptx::wgmma_m], stage.b.elements[0]);
    ptx::wgmma_wait_group<0>(acc);
    __syncthreads();  // Both warpgroups have read the stage, so it can be refilled.
    if (threadIdx.x == 0 && k_tile + stages < params.k_tiles) {
      load_tile(stage, shared.full[state.stage], params, tile, k_tile + stages);
    }
  }
  const int warp = threadIdx.x / warp_size;
  store_fragments(params.c.from(tile.row + warp * fragment_rows, tile.col), acc);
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

}  // namespace ladder::tma_wgmma
