/// @file
/// Feed the tensor cores through a pipeline of `cp.async` copies.
///
/// `Tile::multiply(acc, stage)` does chapter 09's arithmetic on a stage, whose `a` and `b` are
/// 64×64 SwizzledTiles. Write the copies, and the mainloop. Every row starts on 16 bytes, but M, N
/// and K can be any size. The wrappers are in common/ptx/cp_async.cuh. A copy of 0 valid bytes
/// reads nothing, whatever its address.

#include "chapters/10_async_copies/exercises/mma_tile.cuh"
#include "common/ptx/cp_async.cuh"

using namespace ladder;

using Tile = MmaTile<64>;
constexpr int stages = 3;

/// Starts this thread's copies of the top left of `matrix`. What lies past an edge must be zero.
__device__ void copy_tile(SwizzledTile<fp16, 64>& tile, const Matrix<const fp16>& matrix) {
  const int col = threadIdx.x % 8 * 8;
  for (int row = threadIdx.x / 8; row < 64; row += Tile::threads / 8) {
#if SKELETON
    // TODO: Copy the eight elements from (row, col) on to tile.chunk(row, col).
#else
    const int valid = matrix.contains(row, col) ? min(matrix.cols - col, 8) : 0;
    ptx::cp_async(tile.chunk(row, col), &matrix(row, col), valid * sizeof(fp16));
#endif
  }
}

__global__ void gemm_kernel(GemmNT<fp16> args) {
  auto& buffers = shared_memory<Tile::Stage[stages]>();
  const Position tile = tile_corner(args.c, Tile::block_m, Tile::block_n, blockIdx.x);
  const auto a = args.a.from(tile.row, 0);  // `a.from(0, t * Tile::block_k)` starts at tile t,
  const auto b = args.b.from(tile.col, 0);  // and so does the same of `b`.
  const int k_tiles = ceil_div(a.cols, Tile::block_k);

  Tile::Accumulator acc = {};
#if SKELETON
  // TODO: Multiply the `k_tiles` tiles, with later ones on their way.
#else
  // Every call commits a group, even past the end of K, because the wait counts groups.
  const auto start_tile = [&](int t) {
    if (t < k_tiles) {
      copy_tile(buffers[t % stages].a, a.from(0, t * Tile::block_k));
      copy_tile(buffers[t % stages].b, b.from(0, t * Tile::block_k));
    }
    ptx::cp_async_commit_group();
  };
  for (int t = 0; t < stages - 1; ++t) start_tile(t);
  for (int t = 0; t < k_tiles; ++t) {
    ptx::cp_async_wait_group<stages - 2>();
    __syncthreads();  // Tile t has landed for all threads, and all are done with tile t - 1.
    start_tile(t + stages - 1);
    Tile::multiply(acc, buffers[t % stages]);
  }
#endif
  Tile::store(args.c.from(tile.row, tile.col), acc);
}

Status solve(const GemmNT<fp16>& args, const Context& context) {
  const Grid grid{tile_count(args.c, Tile::block_m, Tile::block_n), Tile::threads,
                  sizeof(Tile::Stage[stages])};
  return launch<gemm_kernel>(grid, context, args);
}
