/// @file
/// Split-K partials in the workspace, for steps 5 and 6: one kernel writes the fp32 accumulators of
/// the parts of K, and a second adds them up.
#pragma once

#include <algorithm>

#include "common/core/workspace.hpp"
#include "mainloop.cuh"

namespace ladder::tile_scheduling::steps {

/// Partials holds a cluster's tile, summed over one part of K. Each 16×8 fragment lies in the order
/// of its warp's registers, so that a warp writes or reads 512 bytes in a row.
struct Partials {
  static constexpr int cols = 256;
  float4 fragment[block_m / fragment_rows][cols / fragment_cols][warp_size];
};

/// A Work is one visit of a cluster to a tile: all of its K, or a part.
struct Work {
  int tile;
  int first_k_tile;
  int k_tiles;
  Partials* partials;  ///< Where the result goes, or null if it is complete and goes to C.
};

/// Returns how many Partials fit in the context's workspace: none if the call cannot use it.
inline int room_for_partials(const GemmNT<fp16>& args, const Context& context) {
  const std::size_t bytes = std::min(usable_workspace(args, context), max_partials_bytes);
  return static_cast<int>(bytes / sizeof(Partials));
}

/// Writes a consumer's accumulator to this block's columns of the partials.
template <int slabs, int count>
__device__ void store_partials(Partials& partials, const float (&acc)[slabs][count][4]) {
#pragma unroll
  for (int slab = 0; slab < slabs; ++slab) {
    auto* own = &partials.fragment[warp_row(slab) / fragment_rows][ptx::cluster_ctarank() * count];
#pragma unroll
    for (int j = 0; j < count; ++j) {
      const auto& [x, y, z, w] = acc[slab][j];
      own[j][threadIdx.x % warp_size] = {x, y, z, w};
    }
  }
}

/// The second kernel has a thread for each float4 of a tile, so this many blocks for each tile.
constexpr int add_threads = 256;
constexpr int add_blocks = sizeof(Partials) / sizeof(float4) / add_threads;

/// Adds up `count` partials of a tile, and writes the sum to C. Each warp takes one fragment. It
/// adds in the order of K, whichever part was finished first, so every run gives the same bits.
__device__ inline void add_partials(const Problem& problem, int tile, const Partials* partials,
                                    int count) {
  const int warp = (blockIdx.x % add_blocks * add_threads + threadIdx.x) / warp_size;
  const int i = warp / (Partials::cols / fragment_cols);
  const int j = warp % (Partials::cols / fragment_cols);
  float4 sum = {};
#pragma unroll 8
  for (int part = 0; part < count; ++part) {
    const float4 term = partials[part].fragment[i][j][threadIdx.x % warp_size];
    sum = {sum.x + term.x, sum.y + term.y, sum.z + term.z, sum.w + term.w};
  }
  const auto [row, col] = problem.tile(tile);
  const Matrix<fp16> c = problem.c.from(row * block_m, col * Partials::cols);
  const float acc[1][4] = {{sum.x, sum.y, sum.z, sum.w}};
  store_fragments(c.from(i * fragment_rows, j * fragment_cols), acc);
}

}  // namespace ladder::tile_scheduling::steps
