/// @file
/// Find the bug. This kernel has a pipeline of `cp.async` copies, and takes sizes that are
/// multiples of 64.
///
/// On a GPU a copy that was started a whole tile ago has usually landed, whether or not anyone has
/// waited for it. The emulator lands each copy as late as the rules allow.

#include "chapters/10_async_copies/exercises/mma_tile.cuh"
#include "common/ptx/cp_async.cuh"

using namespace ladder;

using Tile = MmaTile<64>;
constexpr int stages = 3;

/// Starts the copies of the tiles at this k, unless K has ended.
__device__ void start_tiles(Tile::Stage& stage, const GemmNT<fp16>& args, Position tile, int k) {
#if SKELETON
  if (k >= args.a.cols) return;
  for (int i = threadIdx.x; i < 64 * 8; i += Tile::threads) {
#else
  // Past the end of K the group is empty, but the wait must still count it.
  for (int i = threadIdx.x; i < 64 * 8 && k < args.a.cols; i += Tile::threads) {
#endif
    const Position at{i / 8, i % 8 * 8};
    ptx::cp_async(stage.a.chunk(at.row, at.col), &args.a(tile.row + at.row, k + at.col));
    ptx::cp_async(stage.b.chunk(at.row, at.col), &args.b(tile.col + at.row, k + at.col));
  }
  ptx::cp_async_commit_group();
}

__global__ void gemm_kernel(GemmNT<fp16> args) {
  auto& buffers = shared_memory<Tile::Stage[stages]>();
  const Position tile = tile_corner(args.c, Tile::block_m, Tile::block_n, blockIdx.x);
  for (int t = 0; t < stages - 1; ++t) start_tiles(buffers[t], args, tile, t * Tile::block_k);

  Tile::Accumulator acc = {};
  for (int t = 0; t < args.a.cols / Tile::block_k; ++t) {
    ptx::cp_async_wait_group<stages - 2>();
    __syncthreads();
    const int later = t + stages - 1;
    start_tiles(buffers[later % stages], args, tile, later * Tile::block_k);
    Tile::multiply(acc, buffers[t % stages]);
  }
  Tile::store(args.c.from(tile.row, tile.col), acc);
}

Status solve(const GemmNT<fp16>& args, const Context& context) {
  const std::int64_t blocks = tile_count(args.c, Tile::block_m, Tile::block_n);
  return launch<gemm_kernel>({blocks, Tile::threads, sizeof(Tile::Stage[stages])}, context, args);
}
