/// @file
/// What the warps of chapter 25's Hopper kernel share: its parameters and its shared memory.
#pragma once

#include <cuda.h>

#include "chapters/25_grouped_gemm/scheduler.cuh"
#include "common/ptx/wgmma.cuh"
#include "common/tile/epilogue.cuh"
#include "common/tile/pipeline.cuh"
#include "common/tile/swizzle.hpp"
#include "kernel.hpp"

namespace ladder::grouped_gemm::wgmma {

/// A slab is the 64 rows that one wgmma takes from its A. A consumer has two slabs of weights.
constexpr int slab_rows = ptx::wgmma_m;
constexpr int slabs = consumer_rows / slab_rows;
constexpr int slab_bytes = slab_rows * swizzle_row_bytes;

/// The kernel's parameters, which the launcher works out once for all blocks.
template <typename Args>
struct Params {
  Args args;
  GateEpilogue gate;
  TileShape shape;
  int consumers;
  int stages;
  int stage_bytes;  ///< A stage is each consumer's slabs of weights, and then the tokens.
  int k_tiles;
  CUtensorMap weights;
  /// A box's size is part of its tensor map, so there is a map of A for each width.
  CUtensorMap tokens[widest<Args> / width_step];

  [[nodiscard]] __device__ bool gated() const { return args.gate != Gate::none; }

  /// Returns the row of the expert's weights at which a consumer's slab 0 or 1 starts. With a gate,
  /// slab 0 holds gate weights and slab 1 their up weights, so that one thread gets both results.
  [[nodiscard]] __device__ int weights_row(const Tile& tile, int consumer, int slab) const {
    const unsigned rows = gated() ? consumer * slab_rows + slab * args.c.cols
                                  : consumer * consumer_rows + slab * slab_rows;
    return static_cast<int>(min<unsigned>(tile.col + rows, args.b.first.rows));
  }
};

/// A stage's scales in FP8: one for each token, and one for each slab of weights.
struct StageScales {
  float tokens[widest<GroupedScaledGemm>];
  float weights[max_consumers][slabs];
};

/// A TileQueue carries tiles from the scheduler's warp to the others. It is a pipeline like that of
/// the operands, whose stages hold a Tile each.
class TileQueue {
 public:
  /// The whole block calls this. Each tile will be taken by `readers` warps.
  __device__ void init(int readers) { pipeline_.init(readers); }

  /// Adds a tile, as soon as there is room. A whole warp calls this.
  __device__ void push(PipelineState& state, const Tile& tile) {
    if (ptx::elect_sync()) {
      pipeline_.producer_wait(state);
      tiles_[state.stage] = tile;
      ptx::mbarrier_arrive(pipeline_.full[state.stage]);
    }
    state.advance(depth);
  }

  /// Waits for the next tile, and returns false if the scheduler has no more. A whole warp calls
  /// this.
  __device__ bool pop(PipelineState& state, Tile& tile) {
    pipeline_.consumer_wait(state);
    tile = tiles_[state.stage];
    // The shuffles tell ptxas that all lanes have the same values, and so take the same branches.
    for (int* value : {&tile.row, &tile.rows, &tile.col, &tile.size}) {
      *value = __shfl_sync(all_lanes, *value, 0);
    }
    __syncwarp();
    pipeline_.consumer_release(state);
    state.advance(depth);
    return tile.rows > 0;
  }

 private:
  static constexpr int depth = 4;

  Tile tiles_[depth];
  Pipeline<depth> pipeline_;
};

/// A block's shared memory starts with this, and the stages follow it.
template <typename Args>
struct alignas(SwizzledTile<bf16, swizzle_chunks>) Shared {
  Pipeline<max_stages> pipeline;
  TileQueue queue;
  StageScales scales[is_scaled<Args> ? max_stages : 1];

  __device__ unsigned char* stage(const Params<Args>& params, int index) {
    return reinterpret_cast<unsigned char*>(this + 1) + index * params.stage_bytes;
  }
};

}  // namespace ladder::grouped_gemm::wgmma
