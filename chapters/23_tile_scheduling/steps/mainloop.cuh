/// @file
/// What all of chapter 23's steps do within one tile: chapter 12's pipeline, chapter 13's
/// multicast and chapter 14's epilogue. The steps differ in which tiles there are, and who takes
/// them.
#pragma once

#include "common/core/launch.cuh"
#include "common/ptx/tma.cuh"
#include "common/tile/pipeline.cuh"
#include "common/tile/store_rows.cuh"
#include "common/tile/tensor_map.hpp"
#include "common/tile/tile_order.hpp"
#include "common/tile/wgmma_tile.cuh"
#include "steps.hpp"

namespace ladder::tile_scheduling::steps {

constexpr int block_m = 128;
constexpr int block_k = swizzle_cols;

/// A block is two consumer warpgroups, followed by one producer warp.
constexpr int consumers = 2;
constexpr int consumer_warps = consumers * ptx::warpgroup_warps;
constexpr int threads = (consumer_warps + 1) * warp_size;

/// A Problem is a product, cut into tiles. In a cluster, a tile is that of the whole cluster.
struct Problem {
  CUtensorMap a;
  CUtensorMap b;
  Matrix<fp16> c;
  TileScheduler tiles;  ///< It walks Cᵀ, so its groups are columns of C.
  int k_tiles;          ///< The number of tiles along K.

  /// Returns the row and column, counted in tiles, of tile `index`.
  [[nodiscard]] __device__ Position tile(int index) const {
    const Position transposed = tiles[index];
    return {transposed.col, transposed.row};
  }
};

/// A consumer's accumulator has one or two slabs. A slab is 64 rows, the height of a wgmma.
template <int slabs, int block_n>
using Accumulator = ptx::WgmmaAccumulator<block_n>[slabs];

/// Returns the first of this warp's 16 rows in a slab of its warpgroup's accumulator.
__device__ inline int warp_row(int slab) {
  const int warp = static_cast<int>(threadIdx.x) / warp_size % ptx::warpgroup_warps;
  return slab * ptx::wgmma_m + warp * fragment_rows;
}

/// A Mainloop is the stages in shared memory, with the producer's and the consumers' loops along K.
/// The `cluster` blocks of a cluster take tiles side by side, and so need the same rows of A.
template <int block_n, int cluster = 1>
class Mainloop {
 public:
  /// Cuts the product into tiles. The caller then checks `maps.status()`.
  static Problem describe(const GemmNT<fp16>& args, TensorMaps& maps) {
    constexpr int group_n = 8;
    return {maps.describe(args.a, block_m / cluster),
            maps.describe(args.b, block_n),
            args.c,
            {ceil_div(args.c.cols, cluster * block_n), ceil_div(args.c.rows, block_m), group_n},
            ceil_div(args.a.cols, block_k)};
  }

  /// Returns the top left corner, in C, of this block's part of tile `index`.
  __device__ static Position corner(const Problem& problem, int index) {
    const auto [row, col] = problem.tile(index);
    return {row * block_m, (col * cluster + rank()) * block_n};
  }

  /// Sets up the pipeline, and waits for the whole cluster to do so. In each block, `readers`
  /// consumers read each stage.
  __device__ void init(int readers) {
    pipeline_.init(cluster * readers * ptx::warpgroup_warps);
    cluster > 1 ? ptx::barrier_cluster_relaxed() : __syncthreads();
  }

  /// The producer loads `k_tiles` stages for the tile at this corner, from `first_k_tile` on. In a
  /// cluster it fetches only its own slice of A's rows, and multicasts that to every block.
  __device__ void load(PipelineState& state, const Problem& problem, Position tile, int k_tiles,
                       int first_k_tile = 0) {
    const int slice = rank() * (block_m / cluster);
    for (int i = 0; i < k_tiles; ++i, state.advance(stages)) {
      Stage& stage = stage_[state.stage];
      const int k = (first_k_tile + i) * block_k;
      ptx::Barrier& full = pipeline_.producer_acquire(state, sizeof(Stage), scope);
      if constexpr (cluster > 1) {
        ptx::cp_async_bulk_tensor_multicast(stage.a.elements[slice], problem.a,
                                            {tile.row + slice, k}, full, cluster);
      } else {
        ptx::cp_async_bulk_tensor_load(&stage.a, problem.a, {tile.row, k}, full);
      }
      ptx::cp_async_bulk_tensor_load(&stage.b, problem.b, {tile.col, k}, full);
    }
  }

  /// Keeps the producer, and so its block, alive while other blocks still release its stages.
  __device__ void load_tail(PipelineState state) { pipeline_.producer_tail(state); }

  /// A consumer multiplies the next `k_tiles` stages into `acc`, whose first row is `row` of the
  /// tile. The last stage's wgmmas are still running when this returns.
  template <int slabs>
  __device__ void mma(Accumulator<slabs, block_n>& acc, PipelineState& state, int k_tiles,
                      int row = 0) {
#pragma unroll 1
    for (int i = 0; i < k_tiles; ++i, state.advance(stages)) {
      const Stage& stage = stage_[state.stage];
      pipeline_.consumer_wait(state, scope);
#pragma unroll
      for (int slab = 0; slab < slabs; ++slab) {
        multiply_tile<block_n>(acc[slab], stage.a.elements[row + slab * ptx::wgmma_m],
                               stage.b.elements[0], i > 0);
      }
      ptx::wgmma_wait_group<slabs>();  // Each slab is a group, so the previous stage is now free.
      if (i > 0) release_previous(state);
    }
  }

  /// Waits for the wgmmas that `mma` left running, after which `acc` may be read.
  template <int slabs>
  __device__ void mma_tail(Accumulator<slabs, block_n>& acc, PipelineState state) {
#pragma unroll
    for (auto& slab : acc) ptx::wgmma_wait_group<0>(slab);
    release_previous(state);
  }

  /// The epilogue writes a consumer's accumulator to the top left of `c`, in whole cache lines.
  template <int slabs>
  __device__ void store(const Accumulator<slabs, block_n>& acc, const Matrix<fp16>& c) {
#pragma unroll
    for (int slab = 0; slab < slabs; ++slab) {
#pragma unroll
      for (int col = 0; col < block_n; col += subtile_cols) {
        using Subtile = ptx::WgmmaAccumulator<subtile_cols>;
        const auto& subtile = reinterpret_cast<const Subtile&>(acc[slab][col / fragment_cols]);
        store_rows<subtile_cols>(c.from(warp_row(slab), col), subtile,
                                 staging_[threadIdx.x / warp_size]);
        __syncwarp();  // The next subtile overwrites the staged rows.
      }
    }
  }

  /// Moves a consumer's state past `k_tiles` stages that the other consumer reads.
  __device__ static void skip(PipelineState& state, int k_tiles) {
    const int end = state.stage + k_tiles;
    state = {end % stages, state.phase ^ (end / stages % 2)};
  }

 private:
  struct Stage {
    SwizzledTile<fp16, block_m> a;
    SwizzledTile<fp16, block_n> b;
  };

  static constexpr int subtile_cols = 64;
  using Staging = StagedRows<fp16, subtile_cols>[consumer_warps];

  static constexpr int stages = (hopper_tile_bytes - sizeof(Staging)) / sizeof(Stage);
  static constexpr auto scope = cluster > 1 ? ptx::Scope::cluster : ptx::Scope::cta;

  __device__ static int rank() { return cluster > 1 ? ptx::cluster_ctarank() : 0; }

  __device__ void release_previous(PipelineState state) {
    const PipelineState previous{(state.stage == 0 ? stages : state.stage) - 1};
    cluster > 1 ? pipeline_.consumer_release_cluster(previous, cluster)
                : pipeline_.consumer_release(previous);
  }

  Stage stage_[stages];
  Staging staging_;
  Pipeline<stages> pipeline_;
};

}  // namespace ladder::tile_scheduling::steps
