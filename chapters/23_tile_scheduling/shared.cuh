/// @file
/// What chapter 23's producers and consumers share: the kernel's parameters, its shared memory, and
/// the tile scheduler that tells a block what to do.
#pragma once

#include <cuda.h>

#include "common/core/gemm.hpp"
#include "common/ptx/tma.cuh"
#include "common/ptx/wgmma.cuh"
#include "common/tile/pipeline.cuh"
#include "common/tile/tile_order.hpp"
#include "plan.hpp"
#include "prefetch.cuh"

namespace ladder::tile_scheduling {

static_assert(slab_rows == ptx::wgmma_m);
constexpr int slab_bytes = slab_rows * swizzle_row_bytes;

/// Other blocks fill and release this block's stages, so every wait has the cluster's scope.
constexpr auto scope = ptx::Scope::cluster;

/// A thread's part of its consumer's accumulator, for each of the consumer's slabs.
template <int slabs, int block_n>
using Accumulator = float[slabs][block_n / 8][4];

/// A Corner is a place in the MMA's output, which is C, or with `swap_ab` its transpose. It is
/// unsigned because a cluster's last tiles may start beyond the largest int.
struct Corner {
  unsigned row;  // A row of `mma_a`.
  unsigned col;  // A row of `mma_b`.
};

/// Returns TMA's coordinates for a box. Beyond the largest int they wrap, and so stay outside.
__device__ inline Position box_at(unsigned row, unsigned col) {
  return {static_cast<int>(row), static_cast<int>(col)};
}

/// The barriers, at the start of shared memory. After them comes `storage()`, whose layout the
/// Geometry gives.
struct alignas(SwizzledTile<fp16, swizzle_chunks>) Shared {
  // Each consumer warp has a barrier that counts the bytes of the partials that the splits send it.
  ptx::Barrier partials_arrived[max_consumers(1, min_block_n) * ptx::warpgroup_warps];
  Pipeline<max_stages> pipeline;
  ptx::Barrier residual_landed[max_consumers(1, min_block_n)];  // Only chapter 24 uses these.

  __device__ unsigned char* storage() { return reinterpret_cast<unsigned char*>(this + 1); }
};

/// An Operand tells a producer how to load `mma_a` or `mma_b`. The blocks that need the same rows
/// each load one slice of them, and multicast it to the others.
///
/// TMA would fill rows beyond the matrix with zeros, but those cost more than real ones, and C has
/// no place for their products. So the operand's last slice, its edge, has a shorter box. A slice
/// beyond it loads the edge again. It could not just load nothing, because a block must not get a
/// whole phase ahead of those to which it releases stages, and their loads are what holds it back.
struct Operand {
  int offset;         // Where its part of a stage starts, in bytes.
  int slices;         // The number of slices. If there is more than one, they are multicast.
  int slice_rows;     // The rows of a box, which is one slice.
  unsigned edge_row;  // The row at which the edge starts,
  int edge_rows;      // and the rows of its box.
  Divisor slice = Divisor(1);  // It divides by `slice_rows`.
  bool evict_first;            // Whether to load it with the evict-first hint.
  bool k_is_row;  // Whether it is stored K×N. Then each slab is a box of its own, sliced along K.

  [[nodiscard]] __host__ __device__ bool has_edge_map() const { return edge_rows < slice_rows; }
};

/// The kernel's parameters, which the launcher works out once for all blocks.
template <typename T>
struct Params {
  CUtensorMap maps[2] = {};       // Those of `mma_a` and `mma_b`.
  CUtensorMap edge_maps[2] = {};  // The same with boxes of `edge_rows` rows.
  CUtensorMap c_map = {};
  Prefetch<T> prefetch;
  Operand operands[2] = {};
  Matrix<T> c;
  float* workspace;
  Plan plan;
  Geometry geometry;
  TileScheduler scheduler;  // The order of the clusters' tiles.
  Divisor cluster_tiles;    // Their number.
  int clusters;             // The clusters in the grid.
  int log2_cluster_m;
  int log2_cluster_tiles;  // This counts the blocks of a cluster that take the same part of K.
  int log2_cluster;
  int k_tiles;        // The K tiles in all of K.
  int split_k_tiles;  // The K tiles in each split. The last splits may have fewer, or none.
  /// A stage is empty once each consumer of each block that receives this block's loads releases
  /// it.
  int releases;
  int solo_k_tiles;   // The K tiles at the very end that the consumers take one after the other.
  bool a_is_inner;    // Whether the scheduler's rows run along `mma_a`, and not `mma_b`.
  bool tma_stores_c;  // Whether TMA can store C. Otherwise the consumers do.
};

/// This block's part of the product. In a cluster, ranks count first along `mma_a`, then along
/// `mma_b`, and then along K.
struct Work {
  // [work]
  template <typename T>
  __device__ Work(const Params<T>& params, int block) {
    const Plan& plan = params.plan;
    const int cluster = block >> params.log2_cluster;
    const int rank = block - (cluster << params.log2_cluster);
    rank_m = rank & (plan.cluster_m - 1);
    rank_n = rank >> params.log2_cluster_m & (plan.cluster_n - 1);
    const int workspace_split = cluster / params.cluster_tiles;
    split = workspace_split + (rank >> params.log2_cluster_tiles);
    first_tile = cluster - workspace_split * params.scheduler.count();
    first_k_tile = min(split * params.split_k_tiles, params.k_tiles);
    k_tiles = min(params.split_k_tiles, params.k_tiles - first_k_tile);

    same_mma_b = ((1 << plan.cluster_m) - 1) << (rank - rank_m);
    // Of the patterns 11111111, 01010101, 00010001 and 00000001, take the one with this spacing.
    const unsigned spaced = 0x011155ffU >> 8 * params.log2_cluster_m & 0xff;
    same_mma_a = (spaced & ((1 << plan.cluster_m * plan.cluster_n) - 1))
                 << (rank - rank_n * plan.cluster_m);
  }
  // [work]

  /// Returns the corner of this block's part of the cluster's tile `index`. It may lie outside C.
  /// The block still runs such a tile, because the others need its loads.
  template <typename T>
  __device__ Corner corner(const Params<T>& params, int index) const {
    const Plan& plan = params.plan;
    const auto [inner, outer] = params.scheduler[index];
    const int along_a = params.a_is_inner ? inner : outer;
    const int along_b = params.a_is_inner ? outer : inner;
    return {static_cast<unsigned>(along_a * plan.cluster_m + rank_m) * plan.block_m,
            static_cast<unsigned>(along_b * plan.cluster_n + rank_n) * plan.block_n};
  }

  int rank_m;      // Its place in the cluster along `mma_a`,
  int rank_n;      // and along `mma_b`.
  int split;       // Which part of K it takes.
  int first_tile;  // The scheduler's index of its first tile. The next is `clusters` further on.
  int first_k_tile;
  int k_tiles;
  unsigned same_mma_a;  // The mask of the blocks that load the same rows of `mma_a` as this one,
  unsigned same_mma_b;  // and of those that load the same `mma_b`. Both include this block.
};

}  // namespace ladder::tile_scheduling
