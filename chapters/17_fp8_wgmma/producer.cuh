/// @file
/// Chapter 17's producers. A stage can be as short as 300 clocks, and a warp that shares its warp
/// scheduler with the consumers issues few instructions in that time. So the tiles, A's scales and
/// B's scales have a warp each, and each warp's loop only advances a pointer.
#pragma once

#include "common/ptx/cp_async.cuh"
#include "common/ptx/griddepcontrol.cuh"
#include "common/ptx/tma.cuh"
#include "shared.cuh"

namespace ladder::fp8_wgmma {

/// Runs a producer's loop over this block's tiles, of which the first starts at `corner`. For each
/// tile, `begin_tile(corner)` does the set-up and returns a function `fill(state, k_tile)`. That is
/// called for each K tile, as soon as this block's consumers have released the stage.
template <typename Shared, typename T, typename BeginTile>
__device__ void fill_stages(Shared& shared, const Params<T>& params, const Work& work,
                            Position corner, const BeginTile& begin_tile) {
  PipelineState state;
  ptx::griddepcontrol_wait();
  for (int index = work.first_tile;; corner = Shared::tile_corner(params, index)) {
    auto fill = begin_tile(corner);
#pragma unroll 1
    for (int k_tile = work.first_k_tile; k_tile < work.first_k_tile + work.k_tiles; ++k_tile) {
      shared.pipeline.producer_wait(state);
      fill(state, k_tile);
      state.advance(Shared::stages);
    }
    index += params.clusters;
    if (index >= params.scheduler.count()) return;
  }
}

/// With multicast, loads half of B's tile into both blocks of the cluster. First each block's
/// producer tells the other that its own copy of the stage is empty.
template <typename Shared, typename T>
__device__ void multicast_b(Shared& shared, const Params<T>& params, PipelineState state,
                            Position at) {
  const unsigned rank = blockIdx.x % 2;
  const unsigned own_row = rank * (Shared::block_n / 2);
  ptx::mbarrier_arrive_cluster(1 - rank, shared.pair_empty[state.stage]);
  ptx::mbarrier_wait_parity(shared.pair_empty[state.stage], state.phase, ptx::Scope::cluster);
  ptx::cp_async_bulk_tensor_multicast(
      shared.stage[state.stage].b.elements[own_row], params.b,
      {static_cast<int>(Shared::row_of_b(params, at.row, own_row)), at.col},
      shared.pair_landed[state.stage], 2);
}

/// Loads B's tile for this block alone. It is one box, or with a gate two.
template <typename Shared, typename T, typename... Policy>
__device__ void load_own_b(Shared& shared, const Params<T>& params, PipelineState state,
                           Position at, ptx::Barrier& full, Policy... policy) {
#pragma unroll
  for (int row = 0; row < Shared::block_n; row += Shared::c_cols) {
    ptx::cp_async_bulk_tensor_load(
        shared.stage[state.stage].b.elements[row], params.b,
        {static_cast<int>(Shared::row_of_b(params, at.row, row)), at.col}, full, policy...);
  }
}

/// Loads the tiles of A and B by TMA. A single thread calls this. Each way to load B gets a loop of
/// its own, because a branch inside the loop would delay every load.
template <typename Shared, typename T>
__device__ void produce_tiles(Shared& shared, const Params<T>& params, const Work& work,
                              Position corner) {
  const int bytes = (params.a_rows + Shared::block_n) * swizzle_row_bytes;
  const auto produce = [&](ptx::Barrier* landed, const auto& load_b) {
    fill_stages(shared, params, work, corner, [&](Position tile) {
      return [&, tile](PipelineState state, int k_tile) {
        const int k = k_tile * (swizzle_row_bytes / sizeof(T));
        ptx::Barrier& full = landed[state.stage];
        ptx::mbarrier_arrive_expect_tx(full, bytes);
        load_b(state, Position{tile.col, k}, full);
        ptx::cp_async_bulk_tensor_load(&shared.stage[state.stage].a, params.a, {tile.row, k}, full);
      };
    });
  };
  if (params.plan.multicast) {
    produce(shared.pair_landed, [&](PipelineState state, Position at, ptx::Barrier&) {
      multicast_b(shared, params, state, at);
    });
  } else if (params.scheduler.rows == 1) {  // Each weight is read once, so L2 need not keep it.
    const auto evict_first = ptx::createpolicy_evict_first();
    produce(shared.pipeline.full, [&](PipelineState state, Position at, ptx::Barrier& full) {
      load_own_b(shared, params, state, at, full, evict_first);
    });
  } else {
    produce(shared.pipeline.full, [&](PipelineState state, Position at, ptx::Barrier& full) {
      load_own_b(shared, params, state, at, full);
    });
  }
}

/// With multicast, passes the news that a stage's tiles have landed on to its `full` barrier. A
/// single thread calls this. The other block sends some of those bytes, so waiting for them takes
/// the cluster's scope, which empties L1 and would cost the consumers up to 2% in every plan.
template <typename Shared, typename T>
__device__ void relay_tiles(Shared& shared, const Params<T>& params, const Work& work) {
  fill_stages(shared, params, work, {}, [&](Position) {
    return [&](PipelineState state, int) {
      ptx::mbarrier_wait_parity(shared.pair_landed[state.stage], state.phase, ptx::Scope::cluster);
      ptx::mbarrier_arrive(shared.pipeline.full[state.stage]);
    };
  });
}

/// A cursor that walks along K through one row of scales. `advance_past` moves it on when a K tile
/// ends a block of 128 values: after every tile of FP8, and after every second tile of fp16.
template <typename T>
struct ScaleCursor {
  __device__ ScaleCursor(const Scales<const float>& scales, int row, const Work& work)
      : at(&scales(row, work.first_k_tile / tiles_per_block<T>)), step(scales.k_step()) {}

  __device__ void advance_past(int k_tile) {
    if ((k_tile + 1U) % tiles_per_block<T> == 0) at += step;
  }

  const float* at;
  std::int64_t step;
};

/// Loads A's scales; a whole warp calls this. If a stage's scales are contiguous and aligned, one
/// lane loads them by TMA. Otherwise every lane copies single floats with cp.async, so the scales
/// may have any order, size and alignment.
template <typename Shared, typename T>
__device__ void produce_a_scales(Shared& shared, const Params<T>& params, const Work& work,
                                 Position corner) {
  const Scales<const float>& scales = params.args.a_scale;
  const auto produce = [&](const auto& copy) {
    fill_stages(shared, params, work, corner, [&](Position tile) {
      const int rows = min(params.a_rows, scales.rows() - tile.row);
      return [&, rows, from = ScaleCursor<T>(scales, tile.row, work)](PipelineState state,
                                                                      int k_tile) mutable {
        copy(shared.scales[state.stage].a, from.at, rows, shared.pipeline.full[state.stage]);
        from.advance_past(k_tile);
      };
    });
  };
  if (!params.tma_loads_scales) {
    const std::int64_t step = scales.row_step();
    produce([&](float* to, const float* from, int rows, ptx::Barrier& full) {
      const int lane = threadIdx.x % warp_size;
      from += lane * step;
#pragma unroll 1
      for (int row = lane; row < rows; row += warp_size, from += warp_size * step) {
        ptx::cp_async_float(to + row, from);
      }
      ptx::cp_async_mbarrier_arrive_noinc(full);
    });
  } else if (ptx::elect_sync()) {
    produce([](float* to, const float* from, int rows, ptx::Barrier& full) {
      // The consumers read the old scales with ordinary loads. The `empty` barrier orders those
      // before this thread's next instruction, but only a proxy fence orders them before TMA's
      // write.
      ptx::fence_proxy_async();
      ptx::mbarrier_arrive_expect_tx(full, rows * sizeof(float));
      ptx::cp_async_bulk(to, from, rows * sizeof(float), full);
    });
  }
}

/// Loads B's scales with cp.async, one lane for each segment. A segment past C's edge gets the last
/// scale; its columns are never stored.
template <typename Shared, typename T>
__device__ void produce_b_scales(Shared& shared, const Params<T>& params, const Work& work,
                                 Position corner) {
  const Scales<const float>& scales = params.args.b_scale;
  const unsigned lane = threadIdx.x % warp_size;
  if (lane >= Shared::segments) return;
  fill_stages(shared, params, work, corner, [&](Position tile) {
    const int row =
        min<unsigned>(Shared::row_of_b(params, tile.col, lane * Shared::segment) / scale_block,
                      scales.rows() - 1);
    return [&, from = ScaleCursor<T>(scales, row, work)](PipelineState state, int k_tile) mutable {
      ptx::cp_async_float(&shared.scales[state.stage].b[lane], from.at);
      ptx::cp_async_mbarrier_arrive_noinc(shared.pipeline.full[state.stage]);
      from.advance_past(k_tile);
    };
  });
}

/// Returns how many arrivals complete a stage's `full` barrier: the total of those that
/// `produce_tiles` or `relay_tiles`, `produce_a_scales` and `produce_b_scales` make.
template <typename Shared, typename T>
__device__ int full_arrivals(const Params<T>& params) {
  return 1 + (params.tma_loads_scales ? 1 : warp_size) + Shared::segments;
}

}  // namespace ladder::fp8_wgmma
