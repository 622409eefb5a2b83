/// @file
/// What chapter 17's producers and consumers share: the kernel's parameters and its shared memory.
#pragma once

#include <cuda.h>

#include <numeric>

#include "common/core/device.hpp"
#include "common/tile/pipeline.cuh"
#include "common/tile/split_k.cuh"
#include "common/tile/store_rows.cuh"
#include "common/tile/tile_order.hpp"
#include "plan.hpp"

namespace ladder::fp8_wgmma {

/// A tile may straddle blocks of B's scales, but only at a multiple of this many columns.
constexpr int segment_of(int width) { return std::gcd(width, scale_block / 2); }

/// For a cluster of 1, 2 or 4.
__device__ inline int log2_of(int blocks) { return blocks / 2; }

template <typename T>
struct Params {
  Plan plan;
  TileScheduler order;  // Of the clusters' tiles.
  int clusters;
  int k_tiles;
  int rows;       // Of A in a tile: fewer than its height if that is all of M.
  Position last;  // No tile starts below or to the right of this.
  bool tma_loads_scales;
  bool tma_stores_c;
  bool c_exceeds_l2;  // Then it should leave L2 first, and not push the inputs out.
  ScaledGemm<T> args;
  CUtensorMap a;
  CUtensorMap b;
  CUtensorMap c;

  /// The first tile of K that falls to the block with this split, or its neighbour.
  [[nodiscard]] __device__ int k_tile_of(int split) const {
    return k_tiles * split >> log2_of(plan.splits);
  }
};

/// This block's part of the product.
struct Work {
  template <typename T>
  __device__ explicit Work(const Params<T>& params)
      : first_tile(static_cast<int>(blockIdx.x) >> log2_of(params.plan.cluster())),
        split(static_cast<int>(blockIdx.x) & (params.plan.splits - 1)),
        first_k_tile(params.k_tile_of(split)),
        k_tiles(params.k_tile_of(split + 1) - first_k_tile) {}

  int first_tile;
  int split;
  int first_k_tile;
  int k_tiles;
};

/// The tile's shape is in its type, so that one template parameter tells every function.
template <typename Element, int consumer_count, int tile_width>
struct Shared {
  using T = Element;
  static constexpr int consumers = consumer_count;
  static constexpr int warps = consumers * ptx::warpgroup_warps;
  static constexpr int height = consumers * rows_per_consumer;
  static constexpr int width = tile_width;
  static constexpr int segment = segment_of(width);
  static constexpr int segments = width / segment;
  static constexpr int chunks = ceil_div(width, swizzle_cols);

  struct Stage {
    SwizzledTile<T, height> a;
    SwizzledTile<T, width> b;
  };
  struct alignas(vector_bytes) StageScales {
    float a[height];
    float b[segments];
  };
  /// A warp's 16 rows on their way out, by TMA or by its own stores.
  union Staging {
    SwizzledTile<bf16, fragment_rows> chunk[chunks];
    StagedRows<bf16, width> rows;
  };
  static constexpr bool halves = in_halves(consumers, width);
  static constexpr int staged_warps = halves ? 1 : warps;  // Halves need that room for stages.
  static constexpr int stages =
      (hopper_tile_bytes - staged_warps * sizeof(Staging)) / (sizeof(Stage) + sizeof(StageScales));

  Stage stage[stages];  // Once K is done, a block that takes one tile puts its sums here.
  Staging staging[staged_warps];
  StageScales scales[stages];
  Pipeline<stages> pipeline;
  ptx::Barrier partials_arrived;
  static_assert(sizeof(stage) >= warps * sizeof(Partials<width>));

  /// The corner in C of this block's part of the cluster's tile `index`.
  __device__ static Position corner(const Params<T>& params, int index) {
    const auto [row, col] = params.order[index];
    const unsigned own_row = params.plan.pairs ? 2 * row + blockIdx.x % 2 : row;
    return {static_cast<int>(min<unsigned>(own_row * height, params.last.row)),
            min(col * width, params.last.col)};
  }
};

}  // namespace ladder::fp8_wgmma
