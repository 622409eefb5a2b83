/// @file
/// Multiply two tiles in shared memory with wgmma.
///
/// A block is one warpgroup, and computes a 64×128 tile of C = A·Bᵀ. TMA's loads are written. Write
/// the descriptor of a SwizzledTile, and the wgmmas of one stage, from the wrappers in
/// common/ptx/wgmma.cuh. `ptx::cvta_to_shared(pointer)` gives an address in shared memory. A GPU
/// needs `wgmma_fence`, though the grader cannot tell if it is missing.

#include "common/core/launch.cuh"
#include "common/ptx/tma.cuh"
#include "common/ptx/wgmma.cuh"
#include "common/tile/store_fragments.cuh"
#include "common/tile/tensor_map.hpp"
#include "common/tile/tile_order.hpp"

using namespace ladder;

constexpr int block_m = 64;
constexpr int block_n = 128;
constexpr int block_k = 64;

struct Shared {
  SwizzledTile<fp16, block_m> a;
  SwizzledTile<fp16, block_n> b;
  ptx::Barrier full;
};

/// Returns the descriptor of an operand that starts at this element of a SwizzledTile's first row.
__device__ std::uint64_t descriptor(const fp16* first) {
#if SKELETON
  // TODO: Fill in the start, the step from eight rows to the next eight, and the swizzle.
  return 0;
#else
  const std::uint64_t start = ptx::cvta_to_shared(first) / 16;
  const std::uint64_t eight_rows = 8 * 128 / 16;
  const std::uint64_t swizzle_128_bytes = 1;
  return (start & 0x3fff) | eight_rows << 32 | swizzle_128_bytes << 62;
#endif
}

/// Adds the product of the two tiles to the accumulator, and returns when that has finished.
__device__ void multiply(ptx::WgmmaAccumulator<block_n>& acc, const Shared& shared) {
#if SKELETON
  // TODO: One wgmma takes 16 values of k.
#else
  ptx::wgmma_fence();
  for (int k = 0; k < block_k; k += 16) {
    ptx::wgmma_mma_async<fp16, block_n>(acc, descriptor(&shared.a.elements[0][k]),
                                        descriptor(&shared.b.elements[0][k]), true);
  }
  ptx::wgmma_commit_group();
  ptx::wgmma_wait_group<0>(acc);
#endif
}

__global__ void gemm_kernel(const __grid_constant__ CUtensorMap a,
                            const __grid_constant__ CUtensorMap b, Matrix<fp16> c, int k_tiles) {
  auto& shared = shared_memory<Shared>();
  const Position tile = tile_corner(c, block_m, block_n, blockIdx.x);
  if (threadIdx.x == 0) ptx::mbarrier_init(shared.full, 1);

  ptx::WgmmaAccumulator<block_n> acc = {};
  for (int k_tile = 0; k_tile < k_tiles; ++k_tile) {
    __syncthreads();  // The barrier exists, and every warp is done with the last tiles.
    if (threadIdx.x == 0) {
      ptx::mbarrier_arrive_expect_tx(shared.full, sizeof(shared.a) + sizeof(shared.b));
      ptx::cp_async_bulk_tensor_load(&shared.a, a, {tile.row, k_tile * block_k}, shared.full);
      ptx::cp_async_bulk_tensor_load(&shared.b, b, {tile.col, k_tile * block_k}, shared.full);
    }
    ptx::mbarrier_wait_parity(shared.full, k_tile % 2);
    multiply(acc, shared);
  }
  store_fragments(c.from(tile.row + threadIdx.x / warp_size * fragment_rows, tile.col), acc);
}

Status solve(const GemmNT<fp16>& args, const Context& context) {
  TensorMaps maps;
  const CUtensorMap a = maps.describe(args.a, block_m);
  const CUtensorMap b = maps.describe(args.b, block_n);
  if (!maps.status().ok()) return maps.status();
  const Grid grid{tile_count(args.c, block_m, block_n), ptx::warpgroup_size, sizeof(Shared)};
  return launch<gemm_kernel>(grid, context, a, b, args.c, ceil_div(args.a.cols, block_k));
}
