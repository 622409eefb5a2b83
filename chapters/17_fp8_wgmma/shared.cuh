/// @file
/// What chapter 17's producers and consumers share: the kernel's parameters and its shared memory.
#pragma once

#include <cuda.h>

#include "common/core/device.hpp"
#include "common/tile/no_epilogue.hpp"
#include "common/tile/pipeline.cuh"
#include "common/tile/split_k.cuh"
#include "common/tile/store_rows.cuh"
#include "common/tile/tile_order.hpp"
#include "plan.hpp"

namespace ladder::fp8_wgmma {

/// Returns the base-2 logarithm of a cluster's size, for dividing by a shift. Halving gives the
/// logarithm only of 1, 2 and 4, which are the only sizes that `run` accepts.
__device__ inline int log2_up_to_4(int blocks) { return blocks >> 1; }

/// The kernel's parameters, which the launcher works out once for all blocks.
template <typename T>
struct Params {
  TileScheduler scheduler;  // The order of the clusters' tiles.
  Position last_corner;     // No tile starts below or to the right of this position in C.
  Plan plan;
  int clusters;           // The clusters in the grid. Without clusters, each block counts as one.
  int k_blocks;           // The blocks of 128 values in all of K.
  int a_rows;             // The rows of A that a stage loads: block_m, or M if that is less.
  int working_warps;      // The warps of the consumers that have some of those rows.
  bool tma_loads_scales;  // Whether TMA can load A's scales. Otherwise cp.async does.
  bool tma_stores_c;      // Whether TMA can store C. Otherwise the consumers do.
  bool c_exceeds_l2;      // If so, C is stored evict-first, to keep the inputs in L2.
  ScaledGemm<T> args;
  CUtensorMap a;
  CUtensorMap b;
  CUtensorMap c;

  /// Returns the first K tile of this split. Its range ends where the next split's starts.
  [[nodiscard]] __device__ int first_k_tile_of(int split) const {
    return (k_blocks * split >> log2_up_to_4(plan.splits)) * tiles_per_block<T>;
  }
};

/// This block's part of the product: which tiles of C, and which range of K.
struct Work {
  template <typename T>
  __device__ explicit Work(const Params<T>& params)
      : first_tile(static_cast<int>(blockIdx.x) >> log2_up_to_4(params.plan.cluster())),
        split(static_cast<int>(blockIdx.x) & (params.plan.splits - 1)),
        first_k_tile(params.first_k_tile_of(split)),
        k_tiles(params.first_k_tile_of(split + 1) - first_k_tile) {}

  int first_tile;  // The scheduler's index of its first tile. The next is `clusters` further on.
  int split;       // Its rank among the blocks that split K, or 0.
  int first_k_tile;
  int k_tiles;
};

/// A block's shared memory. The type also carries the tile's shape and the number of stages, so
/// that the device functions need only one template parameter, `Shared`. A plan of one consumer
/// runs the kernel for two, whose second consumer then has no rows. The last two parameters are
/// for chapter 24, which also stores fp16, and fuses an epilogue.
template <typename Element, int consumer_count, int tile_n, typename Output = bf16,
          typename Fused = NoEpilogue>
struct SharedStorage {
  using T = Element;
  using C = Output;
  using Epilogue = Fused;
  static constexpr int consumers = consumer_count;
  static constexpr int warps = consumers * ptx::warpgroup_warps;  // The consumers' warps.
  static constexpr int block_m = consumers * rows_per_consumer;
  static constexpr int block_n = tile_n;
  static constexpr int c_cols = block_n / cols_per_output<Epilogue>;  // A tile's columns in C.
  static constexpr int segment = segment_of(c_cols);
  static constexpr int segments = block_n / segment;
  static constexpr int subtiles = ceil_div(c_cols, subtile_cols);

  struct Stage {
    SwizzledTile<T, block_m> a;
    SwizzledTile<T, block_n> b;
  };
  /// A matrix descriptor moves from one stage to the next by this much.
  static constexpr unsigned descriptor_step = sizeof(Stage) / vector_bytes;
  /// A stage's scales: one for each row of A, and one for each segment of B.
  struct alignas(vector_bytes) StageScales {
    float a[block_m];
    float b[segments];
  };
  /// The epilogue's buffer for one warp's 16 rows of C: `subtile` if TMA stores them, and `rows` if
  /// the warp does.
  union Staging {
    SwizzledTile<C, fragment_rows> subtile[subtiles];
    StagedRows<C, c_cols> rows;
  };
  /// The largest tile needs the staging buffers' room for stages, and stores through the stages.
  static constexpr bool has_staging = !fills_shared_memory(consumers, block_n);
  static constexpr int staged_warps = has_staging ? warps : 1;
  static constexpr int stages =
      (hopper_tile_bytes - staged_warps * sizeof(Staging)) / (sizeof(Stage) + sizeof(StageScales));

  Stage stage[stages];  // A block that takes one tile reuses this memory after the mainloop.
  Staging staging[staged_warps];
  StageScales scales[stages];
  Pipeline<stages> pipeline;
  ptx::Barrier partials_arrived;  // Completes when the other blocks' split-K partials have landed.
  ptx::Barrier pair_empty[stages];   // With multicast: the other block has released the stage.
  ptx::Barrier pair_landed[stages];  // With multicast, the tiles report here; see `relay_tiles`.
  static_assert(sizeof(stage) >= warps * sizeof(Partials<block_n>));

  /// Returns the top left corner in C of this block's part of the cluster's tile `index`.
  __device__ static Position tile_corner(const Params<T>& params, int index) {
    const auto [row, col] = params.scheduler[index];
    const unsigned own_row = params.plan.multicast ? 2 * row + blockIdx.x % 2 : row;
    return {
        static_cast<int>(min<unsigned>(own_row * params.plan.block_m(), params.last_corner.row)),
        min(col * c_cols, params.last_corner.col)};
  }

  /// Returns the row of B that is row `row` of the tile that starts at C's column `col`. With a
  /// gate, the tile's second half holds the up weights, which lie N rows below their gate weights.
  __device__ static unsigned row_of_b(const Params<T>& params, int col, unsigned row) {
    return Epilogue::gated && row >= c_cols ? params.args.c.cols + col + row - c_cols : col + row;
  }
};

}  // namespace ladder::fp8_wgmma
