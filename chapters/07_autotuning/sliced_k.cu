/// @file
/// Chapter 07's second kernel, for a C that is too small to give every SM a large tile: sliced-K.
///
/// The block's tile is as small as one warp tile, so there are many blocks. Every warp computes the
/// whole of it over its own slice of K, and so keeps a large thread tile. At the end the block adds
/// up the warps' partial sums through shared memory.

#include <string>

#include "candidate.cuh"
#include "common/tile/tile_order.hpp"

namespace ladder::autotuning {
namespace {

/// The block tile and the warp tile are both 32×64, and the thread tile is 8×8.
constexpr TileSizes slice_sizes{32, 64, 8, 32, 64, 8, 8};
using Tile = RegisterTile<slice_sizes, true>;
static_assert(Tile::threads == warp_size, "a slice is one warp");

/// A block has this many slices. Sixteen would leave a thread too few registers.
constexpr int slices = 8;
constexpr int threads = slices * warp_size;

using Partial = float[Tile::block_m][Tile::block_n];

/// Shared memory holds a stage for each slice during the mainloop, and its partial sums afterwards.
union Storage {
  Tile::Stage stages[slices];
  Partial partials[slices];
};

/// Writes this thread's accumulator to its places in a tile in shared memory.
__device__ void store_partial(Partial& partial, const Tile::Accumulator& acc, Position own) {
#pragma unroll
  for (int i = 0; i < Tile::thread_m; ++i) {
    const int row = own.row + i / vec_width * vec_width * Tile::lanes_m + i % vec_width;
#pragma unroll
    for (int j = 0; j < Tile::thread_n; j += vec_width) {
      Vector<float> vector;
      for (int e = 0; e < vec_width; ++e) vector[e] = acc[i][j + e] + 0.0F;  // See `store_tile`.
      store_vector(&partial[row][own.col + j * Tile::lanes_n], vector);
    }
  }
}

/// Writes the sum of the partial tiles to C. The order is fixed, so every run gives the same bits.
__device__ void store_sum(const Matrix<float>& c, const Partial (&partials)[slices]) {
  for (int v = threadIdx.x; v < Tile::block_m * Tile::block_n / vec_width; v += threads) {
    const auto [row, col] = vector_position<float>(v, Tile::block_n);
    Vector<float> sum = {};
    for (const Partial& partial : partials) {
      const Vector<float> term = load_vector(&partial[row][col]);
      for (int e = 0; e < vec_width; ++e) sum[e] += term[e];
    }
    store_vector(c, row, col, sum);
  }
}

__global__ void __launch_bounds__(threads, 1) sliced_kernel(Gemm args) {
  constexpr int k_stride = slices * Tile::block_k;  // The slices take the tiles of K in turn.
  auto& shared = shared_memory<Storage>();
  const int slice = threadIdx.x / warp_size;
  const Position tile = tile_corner(args.c, Tile::block_m, Tile::block_n, blockIdx.x);
  auto a = args.a.from(tile.row, slice * Tile::block_k);
  auto b = args.b.from(slice * Tile::block_k, tile.col);
  const Position own = Tile::own_corner();

  // A warp shares its stage with no other, so the mainloop never waits for the whole block.
  Tile::Accumulator acc = {};
  auto fetched = Tile::fetch_tile(a, b, false);
  const auto step = [&](bool next_is_whole) {
    Tile::stash_tile(shared.stages[slice], fetched);
    a = a.from(0, k_stride);
    b = b.from(k_stride, 0);
    fetched = Tile::fetch_tile(a, b, next_is_whole);
    __syncwarp();
#pragma unroll
    for (int k = 0; k < Tile::block_k; ++k) {
      Tile::multiply_fragments(acc, Tile::load_fragments(shared.stages[slice], k, own));
    }
    __syncwarp();
  };
  if (Tile::whole_tiles(a, b) > 0) {
    while (a.cols >= k_stride + Tile::block_k) step(true);
  }
  while (a.cols > 0) step(false);

  __syncthreads();  // The partial sums overwrite the other warps' stages.
  store_partial(shared.partials[slice], acc, own);
  __syncthreads();
  store_sum(args.c.from(tile.row, tile.col), shared.partials);
}

Grid sliced_grid(const Gemm& args) {
  return {tile_count(args.c, Tile::block_m, Tile::block_n), threads, sizeof(Storage)};
}

Status launch_sliced(const Gemm& args, const Context& context) {
  if (const auto status = early_exit(args, context)) return *status;
  return launch<sliced_kernel>(sliced_grid(args), context, args);
}

}  // namespace

Variant<Gemm> sliced_variant(const Gemm& args) {
  return variant_of<sliced_kernel>(name_of(slice_sizes) + " slices=" + std::to_string(slices),
                                   sliced_grid(args), launch_sliced);
}

}  // namespace ladder::autotuning
