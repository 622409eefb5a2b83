/// @file
/// Give every SM the same work, with stream-K.
///
/// Five tiles on four SMs take two waves. Instead, lay all the tiles' K tiles end to end, and give
/// each block an equal share of that stream. A share may start in the middle of a tile, and end in
/// another. A block leaves each piece in the workspace as fp32 partials, and a second kernel adds
/// up each tile's pieces. Write which pieces a block computes, and which belong to a tile.

#include "chapters/10_async_copies/exercises/mma_tile.cuh"

using namespace ladder;

using Tile = MmaTile<64>;
constexpr int registers = sizeof(Tile::Accumulator) / sizeof(float);

struct Partials {
  float value[registers][Tile::threads];
};

struct Schedule {
  int tiles;           // The number of tiles in C.
  int k_tiles;         // The number of tiles along K, for each of those.
  int share;           // A block takes this many of the tiles × k_tiles, or what is left of them.
  Partials* partials;  // Block b leaves its piece of tile t at partials[b + t].
};

__device__ float& element(Tile::Accumulator& acc, int i) { return acc[i / 8][i / 4 % 2][i % 4]; }

/// Multiplies `count` K tiles of one tile of C, from K tile `first` on, and stores their partials.
__device__ void compute_piece(const GemmNT<fp16>& args, int tile, int first, int count,
                              Partials& partials) {
  const Position corner = tile_corner(args.c, Tile::block_m, Tile::block_n, tile);
  const int k = first * Tile::block_k;
  Tile::Accumulator acc = {};
  Tile::mainloop(acc, args.a.from(corner.row, k), args.b.from(corner.col, k), count);
  for (int i = 0; i < registers; ++i) partials.value[i][threadIdx.x] = element(acc, i);
}

__device__ void add_piece(Tile::Accumulator& acc, const Partials& partials) {
  for (int i = 0; i < registers; ++i) element(acc, i) += partials.value[i][threadIdx.x];
}

__global__ void gemm_kernel(GemmNT<fp16> args, Schedule schedule) {
  const auto [tiles, k_tiles, share, partials] = schedule;
  const int block = blockIdx.x;
#if SKELETON
  // TODO: Call compute_piece for each tile that this block's share touches.
#else
  const int end = min((block + 1) * share, tiles * k_tiles);
  for (int at = block * share; at < end;) {
    const int tile = at / k_tiles;
    const int first = at % k_tiles;
    const int count = min(k_tiles - first, end - at);
    compute_piece(args, tile, first, count, partials[block + tile]);
    at += count;
  }
#endif
}

/// A block takes one tile of C.
__global__ void add_kernel(GemmNT<fp16> args, Schedule schedule) {
  const auto [tiles, k_tiles, share, partials] = schedule;
  const int tile = blockIdx.x;
  Tile::Accumulator acc = {};
#if SKELETON
  // TODO: Call add_piece for each block that had a piece of this tile.
#else
  const int first_block = tile * k_tiles / share;
  const int last_block = ((tile + 1) * k_tiles - 1) / share;
  for (int block = first_block; block <= last_block; ++block) {
    add_piece(acc, partials[block + tile]);
  }
#endif
  const Position corner = tile_corner(args.c, Tile::block_m, Tile::block_n, tile);
  Tile::store(args.c.from(corner.row, corner.col), acc);
}

Status solve(const GemmNT<fp16>& args, const Context& context) {
  const int blocks = current_device().sm_count;
  const int tiles = tile_count(args.c, Tile::block_m, Tile::block_n);
  const int k_tiles = ceil_div(args.a.cols, Tile::block_k);
  if ((blocks + tiles) * sizeof(Partials) > context.workspace_bytes) {
    return Status::refused("the workspace is too small for the partials");
  }
#if NAIVE
  const int share = ceil_div(tiles, blocks) * k_tiles;
#else
  const int share = ceil_div(tiles * k_tiles, blocks);
#endif
  const Schedule schedule{tiles, k_tiles, share, static_cast<Partials*>(context.workspace)};
  const Status status = launch<gemm_kernel>({blocks, Tile::threads}, context, args, schedule);
  if (!status.ok()) return status;
  return launch<add_kernel>({tiles, Tile::threads}, context, args, schedule);
}
