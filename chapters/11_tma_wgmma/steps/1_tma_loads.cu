/// @file
/// Step 1: TMA loads the tiles.
///
/// This is chapter 09's kernel, with its one stage and its `mma.sync`. Only the loader has gone.
/// One thread asks TMA for both tiles, and all the threads wait at an mbarrier until they have
/// landed.

#include "common/core/launch.cuh"
#include "common/ptx/matrix_move.cuh"
#include "common/ptx/mma.cuh"
#include "common/ptx/tma.cuh"
#include "common/tile/store_fragments.cuh"
#include "common/tile/tensor_map.hpp"
#include "common/tile/tile_order.hpp"
#include "steps.hpp"

namespace ladder::tma_wgmma::steps {
namespace {

constexpr int block_m = 128;
constexpr int block_n = 128;
constexpr int block_k = swizzle_cols;
constexpr int warp_m = 64;
constexpr int warp_n = 64;
constexpr int warps_n = block_n / warp_n;
constexpr int warps = block_m / warp_m * warps_n;
constexpr int threads = warps * warp_size;
constexpr int side = 16;  // One ldmatrix loads a square of this many rows and columns.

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

/// The fragments are this lane's part of its warp's A and B operands, for 16 values of k.
struct Fragments {
  std::uint32_t a[warp_m / side][4];
  std::uint32_t b[warp_n / side][4];
};

/// The warp's accumulator is a grid of 16×8 fragments, and each lane holds four floats of each.
using Accumulator = float[warp_m / ptx::mma_m][warp_n / ptx::mma_n][4];

/// Starts the TMA loads that fill a stage, and tells `full` how many bytes to expect. Only one
/// thread calls this. There is no edge test: TMA fills in zeros, and counts their bytes too.
__device__ void load_tile(Stage& stage, ptx::Barrier& full, const Params& params, Position tile,
                          int k_tile) {
  ptx::mbarrier_arrive_expect_tx(full, sizeof(Stage));
  ptx::cp_async_bulk_tensor_load(&stage.a, params.a, {tile.row, k_tile * block_k}, full);
  ptx::cp_async_bulk_tensor_load(&stage.b, params.b, {tile.col, k_tile * block_k}, full);
}

/// Loads the warp's fragments for the 16 values from `k` on, with `ldmatrix`. `own` is the corner
/// of this warp's tile within the block's.
__device__ Fragments load_fragments(Stage& stage, int k, Position own) {
  const int lane = threadIdx.x % warp_size;
  const Position a_row = square_row(lane);
  const Position b_row = square_row_transposed(lane);
  Fragments fragments;
  for (int i = 0; i < warp_m / side; ++i) {
    ptx::ldmatrix(fragments.a[i], stage.a.chunk(own.row + i * side + a_row.row, k + a_row.col));
  }
  for (int j = 0; j < warp_n / side; ++j) {
    ptx::ldmatrix(fragments.b[j], stage.b.chunk(own.col + j * side + b_row.row, k + b_row.col));
  }
  return fragments;
}

/// Adds the product of the fragments to the accumulator. A 16×16 square of B covers 16 columns of
/// C, and one `mma.sync` computes 8, so the square's upper 8 rows take one and its lower 8 another.
__device__ void multiply_fragments(Accumulator& acc, const Fragments& fragments) {
  for (int i = 0; i < warp_m / side; ++i) {
    for (int j = 0; j < warp_n / side; ++j) {
      const auto& b = fragments.b[j];
      ptx::mma_m16n8k16<fp16>(acc[i][2 * j], fragments.a[i], b[0], b[1]);
      ptx::mma_m16n8k16<fp16>(acc[i][2 * j + 1], fragments.a[i], b[2], b[3]);
    }
  }
}

/// Rounds the warp's accumulator and writes it to C, straight from registers.
__device__ void store_tile(const Matrix<fp16>& c, const Accumulator& acc) {
#pragma unroll
  for (int i = 0; i < warp_m / ptx::mma_m; ++i) store_fragments(c.from(i * ptx::mma_m, 0), acc[i]);
}

__global__ void __launch_bounds__(threads) gemm_kernel(const __grid_constant__ Params params) {
  auto& [stage, full] = shared_memory<Shared>();
  const Position tile = tile_corner(params.c, block_m, block_n, blockIdx.x);
  const int warp = threadIdx.x / warp_size;
  const Position own{warp / warps_n * warp_m, warp % warps_n * warp_n};
  if (threadIdx.x == 0) ptx::mbarrier_init(full, 1);
  __syncthreads();

  Accumulator acc = {};
  for (int k_tile = 0; k_tile < params.k_tiles; ++k_tile) {
    if (threadIdx.x == 0) load_tile(stage, full, params, tile, k_tile);
    ptx::mbarrier_wait_parity(full, k_tile % 2);  // Each tile is one phase of the barrier.
#pragma unroll
    for (int k = 0; k < block_k; k += ptx::mma_k) {
      multiply_fragments(acc, load_fragments(stage, k, own));
    }
    ptx::fence_proxy_async();  // TMA must not overwrite what this thread's loads are reading.
    __syncthreads();
  }
  store_tile(params.c.from(tile.row + own.row, tile.col + own.col), acc);
}

}  // namespace

Status tma_loads(const GemmNT<fp16>& args, const Context& context) {
  if (const auto status = early_exit(args, context)) return *status;
  TensorMaps maps;
  const Params params{maps.describe(args.a, block_m), maps.describe(args.b, block_n), args.c,
                      ceil_div(args.a.cols, block_k)};
  if (!maps.status().ok()) return maps.status();
  const Grid grid{tile_count(args.c, block_m, block_n), threads, sizeof(Shared)};
  return launch<gemm_kernel>(grid, context, params);
}

}  // namespace ladder::tma_wgmma::steps
