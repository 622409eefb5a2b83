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

/// A slab is the 64 rows of weights that one wgmma multiplies. Each consumer has two.
constexpr int slabs = 2;
constexpr int slab_rows = ptx::wgmma_m;
constexpr int slab_bytes = slab_rows * swizzle_row_bytes;

constexpr int max_consumers = 2;
constexpr int max_stages = 8;

/// The kernel's parameters, which the launcher works out once for all blocks.
///
/// A stage is the weights' slabs and then the tokens. The slabs come in two halves, a TMA box each.
/// Without a gate the second half follows the first in the expert's matrix. With one, the first
/// holds gate weights and the second their up weights, and each consumer takes a slab of both.
template <typename Args>
struct Params {
  Args args;
  GateEpilogue gate;
  TileShape shape;
  int consumers;
  int stages;
  int stage_bytes;
  int k_tiles;
  int second_half;  ///< The rows of weights from the first half's start to the second's.
  int flags;
  CUtensorMap weights;
  /// A box's size is part of its tensor map, so there is a map of A for each width.
  CUtensorMap tokens[widest<Args> / width_step];

  [[nodiscard]] __device__ bool gated() const { return args.gate != Gate::none; }

  /// Returns which of a stage's slabs is this consumer's slab 0 or 1.
  [[nodiscard]] __device__ int slab_of(int consumer, int slab) const {
    return gated() ? slab * consumers + consumer : consumer * slabs + slab;
  }
};

/// A stage's scales in FP8: one for each token, and one for each slab of weights.
struct alignas(vector_bytes) StageScales {
  float tokens[round_up(widest<GroupedScaledGemm>, 16)];
  float weights[max_consumers * slabs];

  /// Returns where a token's scale is kept. A thread holds two neighbouring columns of each
  /// accumulator fragment, and this order puts its scales for two fragments in one vector.
  __device__ static int place_of(int token) {
    return token / 16 * 16 + token % 8 / 2 * 4 + token / 8 % 2 * 2 + token % 2;
  }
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
    tile.rows = __shfl_sync(all_lanes, tile.rows, 0);  // This tells ptxas that it is uniform.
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
