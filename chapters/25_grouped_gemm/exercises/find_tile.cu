/// @file
/// Write a grouped GEMM's tile scheduler, which turns a tile's number into an expert and its rows.
///
/// Group e has the rows of A and C from the end of the group before it up to `args.ends(0, e)`,
/// and is multiplied by `args.b[e]`. A group may be empty. An end that is negative, or less than an
/// earlier end, counts as the largest so far, and an end past C counts as C's rows. The rows past
/// the last group must become zero, so treat them as one more group, of expert `args.b.count`.
/// The persistent kernel is written. Number the tiles in any order, but give it as few as you can.

#include "chapters/10_async_copies/exercises/mma_tile.cuh"
#include "common/core/grouped.hpp"

using namespace ladder;

using Mma = MmaTile<32>;
constexpr int block_m = Mma::block_m;
constexpr int block_n = Mma::block_n;

struct Tile {
  int expert;
  int row;   // Its first row in A and in C.
  int rows;  // Up to block_m, all of one group. 0 says that there is no such tile.
  int col;   // Its first column in C, a multiple of block_n.
};

/// Returns tile number `index`. Every thread calls this, and each may work alone.
__device__ Tile find_tile(const GroupedGemm<fp16>& args, int index) {
#if SKELETON
  // TODO: Find the group that has this tile, and the tile's place in that group.
#elif NAIVE
  // The tiles are those of a plain GEMM, cut again wherever a group ends.
  const int col_tiles = ceil_div(args.c.cols, block_n);
  int row_tile = index / col_tiles;
  for (int expert = 0, row = 0; expert <= args.b.count; ++expert) {
    const int end = min(expert < args.b.count ? args.ends(0, expert) : args.c.rows, args.c.rows);
    for (int rows = 0; row < end; row += rows) {
      rows = min(block_m - row % block_m, end - row);
      if (row_tile-- == 0) return {expert, row, rows, index % col_tiles * block_n};
    }
  }
#else
  const int col_tiles = ceil_div(args.c.cols, block_n);
  int row_tile = index / col_tiles;
  int start = 0;
  for (int expert = 0; expert <= args.b.count; ++expert) {
    const int given = expert < args.b.count ? args.ends(0, expert) : args.c.rows;
    const int end = min(max(given, start), args.c.rows);
    const int row_tiles = ceil_div(end - start, block_m);
    if (row_tile < row_tiles) {
      const int row = start + row_tile * block_m;
      return {expert, row, min(block_m, end - row), index % col_tiles * block_n};
    }
    row_tile -= row_tiles;
    start = end;
  }
#endif
  return {};
}

__global__ void gemm_kernel(GroupedGemm<fp16> args) {
  for (int index = blockIdx.x;; index += gridDim.x) {
    const Tile tile = find_tile(args, index);
    if (tile.rows == 0) return;
    Matrix<const fp16> a = args.a.from(tile.row, 0);
    Matrix<fp16> c = args.c.from(tile.row, tile.col);
    a.rows = c.rows = tile.rows;

    Mma::Accumulator acc = {};
    if (tile.expert != args.b.count) {
      Mma::mainloop(acc, a, args.b[tile.expert].from(tile.col, 0), ceil_div(a.cols, Mma::block_k));
    }
    Mma::store(c, acc);
  }
}

Status solve(const GroupedGemm<fp16>& args, const Context& context) {
  return launch<gemm_kernel>({current_device().sm_count, Mma::threads}, context, args);
}
