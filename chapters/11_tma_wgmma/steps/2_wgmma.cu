/// @file
/// Step 2: wgmma multiplies the tiles where they lie.
///
/// The fragments and their `ldmatrix` have gone. Each of two warpgroups gives the tensor cores the
/// addresses of its 64 rows of A and of all of B, and waits for the product.

#include "common/core/launch.cuh"
#include "common/ptx/tma.cuh"
#include "common/tile/store_fragments.cuh"
#include "common/tile/tensor_map.hpp"
#include "common/tile/tile_order.hpp"
#include "common/tile/wgmma_tile.cuh"
#include "steps.hpp"

namespace ladder::tma_wgmma::steps {
namespace {

constexpr int block_m = 128;
constexpr int block_n = 128;
constexpr int block_k = swizzle_cols;
constexpr int warpgroups = block_m / ptx::wgmma_m;
constexpr int threads = warpgroups * ptx::warpgroup_size;
constexpr int blocks_per_sm = 2;  // One block multiplies while the other waits.

/// A stage holds one tile of A and one tile of B in shared memory.
struct Stage {
  SwizzledTile<fp16, block_m> a;
  SwizzledTile<fp16, block_n> b;
};

struct Shared {
  Stage stage;
  ptx::Barrier full;  // A phase ends when the stage's bytes have landed.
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
  auto& [stage, full] = shared_memory<Shared>();
  const Position tile = tile_corner(params.c, block_m, block_n, blockIdx.x);
  const int warpgroup = ptx::warpgroup_index();
  if (threadIdx.x == 0) ptx::mbarrier_init(full, 1);
  __syncthreads();

  ptx::WgmmaAccumulator<block_n> acc = {};
  for (int k_tile = 0; k_tile < params.k_tiles; ++k_tile) {
    if (threadIdx.x == 0) load_tile(stage, full, params, tile, k_tile);
    ptx::mbarrier_wait_parity(full, k_tile % 2);  // Each tile is one phase of the barrier.
    multiply_tile<block_n>(acc, stage.a.elements[warpgroup * ptx::wgmma_m], stage.b.elements[0]);
    ptx::wgmma_wait_group<0>(acc);
    __syncthreads();  // Both warpgroups have read the stage, so it can be refilled.
  }
  const int warp = threadIdx.x / warp_size;
  store_fragments(params.c.from(tile.row + warp * fragment_rows, tile.col), acc);
}

}  // namespace

Status wgmma(const GemmNT<fp16>& args, const Context& context) {
  if (const auto status = early_exit(args, context)) return *status;
  TensorMaps maps;
  const Params params{maps.describe(args.a, block_m), maps.describe(args.b, block_n), args.c,
                      ceil_div(args.a.cols, block_k)};
  if (!maps.status().ok()) return maps.status();
  const Grid grid{tile_count(args.c, block_m, block_n), threads, sizeof(Shared)};
  return launch<gemm_kernel>(grid, context, params);
}

}  // namespace ladder::tma_wgmma::steps
