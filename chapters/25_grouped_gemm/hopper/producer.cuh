/// @file
/// The warps that feed chapter 25's consumers: one finds the tiles, one loads their operands, and
/// in FP8 a third loads their scales.
#pragma once

#include "common/ptx/cp_async.cuh"
#include "common/ptx/tma_3d.cuh"
#include "shared.cuh"

namespace ladder::grouped_gemm::wgmma {

/// Returns how many blocks share the tiles, which is always more than half of the grid.
///
/// A last wave of only a few blocks cannot keep memory busy. So if it would be less than half full,
/// this returns the fewest blocks that need no more waves, and all the waves are then equally full.
/// The count of the tiles takes each group by itself, and is exact only if the ends never fall.
/// That is enough: every block gets the same answer, and any answer gives the right product.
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
  const bool nearly_empty = waves > 1 && 2 * (tiles - (waves - 1) * gridDim.x) <= gridDim.x;
  return nearly_empty ? (tiles - 1) / waves + 1 : gridDim.x;
}

/// The scheduler's warp puts this block's tiles in the queue, and then an empty one. Half of the
/// blocks are sure to have work, and start their first tile without waiting for the count.
template <typename Args>
__device__ void schedule(Shared<Args>& shared, const Params<Args>& params) {
  const auto& c = params.args.c;
  GroupScheduler scheduler(params.args.ends, c.rows, c.cols, params.shape);
  PipelineState state;
  const bool works = 2 * blockIdx.x < gridDim.x || blockIdx.x < working_blocks(params);
  Tile tile = works ? scheduler.find(blockIdx.x) : Tile{};
  shared.queue.push(state, tile);

  const unsigned blocks = working_blocks(params);
  for (unsigned index = blockIdx.x + blocks; tile.rows > 0; index += blocks) {
    tile = scheduler.find(index);
    shared.queue.push(state, tile);
  }
}

/// Loads one tile's weights and tokens, K tile by K tile. A single thread calls this.
template <typename Args>
__device__ void load_tile(Shared<Args>& shared, const Params<Args>& params, const Tile& tile,
                          PipelineState state) {
  constexpr int block_k = swizzle_row_bytes / sizeof(*params.args.a.data);
  const int steps = ceil_div(tile.rows, width_step);
  const int bytes = (params.consumers * consumer_rows + steps * width_step) * swizzle_row_bytes;
#pragma unroll 1
  for (int k_tile = 0; k_tile < params.k_tiles; ++k_tile, state.advance(params.stages)) {
    const int k = k_tile * block_k;
    unsigned char* to = shared.stage(params, state.stage);
    ptx::Barrier& full = shared.pipeline.producer_acquire(state, bytes);
    // An epilogue may have used this stage, and only a proxy fence orders its accesses before TMA's
    // writes. In a consumer, the fence would first wait for the stores to C.
    ptx::fence_proxy_async();
#pragma unroll
    for (int i = 0; i < max_consumers * slabs; ++i, to += slab_bytes) {
      if (i / slabs == params.consumers) break;
      const Position at{params.weights_row(tile, i / slabs, i % slabs), k};
      ptx::cp_async_bulk_tensor_load(to, params.weights, tile.expert, at, full);
    }
    ptx::cp_async_bulk_tensor_load(to, params.tokens[steps - 1], {tile.row, k}, full);
  }
}

/// The producer's warp loads the operands of every tile in the queue.
template <typename Args>
__device__ void produce_operands(Shared<Args>& shared, const Params<Args>& params) {
  PipelineState state;
  PipelineState in_queue;
  for (Tile tile; shared.queue.pop(in_queue, tile);) {
    if (ptx::elect_sync()) load_tile(shared, params, tile, state);
    const int end = state.stage + params.k_tiles;
    state = {end % params.stages, state.phase ^ (end / params.stages % 2)};
  }
}

/// In FP8, a warp loads the scales with cp.async, because a group may start at any row and TMA
/// needs 16-byte boundaries. Each lane arrives at the stage's barrier when its copies have landed.
__device__ inline void produce_scales(Shared<GroupedScaledGemm>& shared,
                                      const Params<GroupedScaledGemm>& params) {
  const Scales<const float>& a_scale = params.args.a_scale;
  const int lane = threadIdx.x % warp_size;
  const int consumer = lane / slabs;  // The first lanes also load the scale of a slab each.
  PipelineState state;
  PipelineState in_queue;
  for (Tile tile; shared.queue.pop(in_queue, tile);) {
    // A slab past the edge gets the last scale. Its results are never stored.
    const Matrix<const float> b_scale = params.args.b_scale[tile.expert];
    const int block = params.weights_row(tile, consumer, lane % slabs) / scale_block;
    const float* of_slab = &b_scale(min(block, b_scale.rows - 1), 0);
    const float* of_token = &a_scale(tile.row, 0) + lane * a_scale.row_step();
#pragma unroll 1
    for (int k_tile = 0; k_tile < params.k_tiles; ++k_tile, state.advance(params.stages)) {
      StageScales& scales = shared.scales[state.stage];
      shared.pipeline.producer_wait(state);
      if (consumer < params.consumers) {
        ptx::cp_async_float(&scales.weights[consumer][lane % slabs], of_slab++);
      }
#pragma unroll 1
      for (int i = 0; lane + i < tile.rows; i += warp_size) {
        ptx::cp_async_float(&scales.tokens[lane + i], of_token + i * a_scale.row_step());
      }
      ptx::cp_async_mbarrier_arrive_noinc(shared.pipeline.full[state.stage]);
      of_token += a_scale.k_step();
    }
  }
  ptx::cp_async_commit_group();
  ptx::cp_async_wait_group<0>();
}

}  // namespace ladder::grouped_gemm::wgmma
