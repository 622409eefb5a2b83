/// @file
/// The warps that feed chapter 25's consumers: one finds the tiles, one loads their operands, and in
/// FP8 a third loads their scales.
#pragma once

#include "common/ptx/cp_async.cuh"
#include "common/ptx/tma_3d.cuh"
#include "shared.cuh"

namespace ladder::grouped_gemm::wgmma {

/// Returns how many blocks share the tiles: the fewest that need no more waves than all would. The
/// waves are then equally full. A last wave of a few blocks could not keep memory busy.
///
/// Every block gets the same answer, and any answer gives the right product. So this count of the
/// tiles takes each group by itself, and is exact only if the ends never fall.
template <typename Args>
__device__ unsigned working_blocks(const Params<Args>& params) {
  const auto& ends = params.args.ends;
  const auto end_of = [&](unsigned e) { return min(max(ends.data[e], 0), params.args.c.rows); };
  unsigned row_tiles = 0;
#pragma unroll 4
  for (unsigned e = threadIdx.x % warp_size; e < unsigned(ends.cols); e += warp_size) {
    row_tiles += ceil_div(max(end_of(e) - (e > 0 ? end_of(e - 1) : 0), 0), params.shape.max_rows);
  }
  const unsigned col_tiles = ceil_div(params.args.c.cols, params.shape.cols);
  const unsigned tiles = max(__reduce_add_sync(all_lanes, row_tiles) * col_tiles, 1U);
  const unsigned waves = (tiles - 1) / gridDim.x + 1;
  return (tiles - 1) / waves + 1;
}

/// The scheduler's warp puts this block's tiles in the queue, and then an empty one.
template <typename Args>
__device__ void schedule(Shared<Args>& shared, const Params<Args>& params) {
  const auto& c = params.args.c;
  const unsigned blocks = params.flags & 1 ? gridDim.x : working_blocks(params);
  GroupScheduler scheduler(params.args.ends, c.rows, c.cols, params.shape);
  PipelineState state;
  for (unsigned index = blockIdx.x;; index += blocks) {
    const Tile tile = blockIdx.x < blocks ? scheduler.find(index) : Tile{};
    shared.queue.push(state, tile);
    if (tile.rows == 0) return;
  }
}

/// Loads one tile's weights and tokens, K tile by K tile. A single thread calls this.
template <typename Args, typename... Policy>
__device__ void load_tile(Shared<Args>& shared, const Params<Args>& params, const Tile& tile,
                          PipelineState state, Policy... policy) {
  constexpr int block_k = swizzle_row_bytes / sizeof(*params.args.a.data);
  const int steps = ceil_div(tile.rows, width_step);
  const int half_bytes = params.consumers * slab_bytes;
  const int bytes = 2 * half_bytes + steps * width_step * swizzle_row_bytes;
#pragma unroll 1
  for (int k_tile = 0; k_tile < params.k_tiles; ++k_tile, state.advance(params.stages)) {
    const int k = k_tile * block_k;
    unsigned char* stage = shared.stage(params, state.stage);
    ptx::Barrier& full = shared.pipeline.producer_acquire(state, bytes);
    for (int half = 0; half < 2; ++half) {
      ptx::cp_async_bulk_tensor_load(stage + half * half_bytes, params.weights, tile.expert,
                                     {tile.col + half * params.second_half, k}, full, policy...);
    }
    ptx::cp_async_bulk_tensor_load(stage + 2 * half_bytes, params.tokens[steps - 1], {tile.row, k},
                                   full);
  }
}

/// The producer's warp loads the operands of every tile in the queue.
template <typename Args>
__device__ void produce_operands(Shared<Args>& shared, const Params<Args>& params) {
  PipelineState state;
  PipelineState in_queue;
  for (Tile tile; shared.queue.pop(in_queue, tile);) {
    if (ptx::elect_sync()) {
      // Weights that only this tile reads need not stay in L2, where they would push tokens out.
      const bool evict = params.flags & 2 ? false : params.flags & 4 ? true : tile.whole_group;
      evict ? load_tile(shared, params, tile, state, ptx::createpolicy_evict_first())
            : load_tile(shared, params, tile, state);
    }
    const int end = state.stage + params.k_tiles;
    state = {end % params.stages, state.phase ^ (end / params.stages % 2)};
  }
}

/// In FP8, a warp loads the scales with cp.async, because a group may start at any row and TMA needs
/// 16-byte boundaries. Each lane arrives at the stage's barrier when its copies have landed.
__device__ inline void produce_scales(Shared<GroupedScaledGemm>& shared,
                                      const Params<GroupedScaledGemm>& params) {
  const auto& args = params.args;
  const int lane = threadIdx.x % warp_size;
  PipelineState state;
  PipelineState in_queue;
  for (Tile tile; shared.queue.pop(in_queue, tile);) {
    // A slab or a token past the edge gets the last scale. Its results are never stored.
    const int half = lane / params.consumers % 2;
    const unsigned row = tile.col + half * params.second_half + lane % params.consumers * slab_rows;
    const Matrix<const float> of_expert = args.b_scale[tile.expert];
    const float* of_slab = &of_expert(min<unsigned>(row / scale_block, of_expert.rows - 1), 0);
    const float* of_tokens = &args.a_scale(tile.row, 0);
#pragma unroll 1
    for (int k_tile = 0; k_tile < params.k_tiles; ++k_tile, state.advance(params.stages)) {
      StageScales& scales = shared.scales[state.stage];
      shared.pipeline.producer_wait(state);
      if (lane < slabs * params.consumers) ptx::cp_async_float(&scales.weights[lane], of_slab++);
      float* to = &scales.tokens[StageScales::place_of(lane)];
#pragma unroll 1
      for (int token = lane; token < round_up(tile.rows, 16); token += warp_size, to += warp_size) {
        ptx::cp_async_float(to, of_tokens + min(token, tile.rows - 1) * args.a_scale.row_step());
      }
      ptx::cp_async_mbarrier_arrive_noinc(shared.pipeline.full[state.stage]);
      of_tokens += args.a_scale.k_step();
    }
  }
  ptx::cp_async_commit_group();
  ptx::cp_async_wait_group<0>();
}

}  // namespace ladder::grouped_gemm::wgmma
