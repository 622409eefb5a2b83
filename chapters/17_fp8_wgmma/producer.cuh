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

/// Runs a producer's loop over this block's tiles, and returns the pipeline's final state. For each
/// tile, `begin_tile(corner)` does the set-up and returns a function `fill(stage, k_tile)`. That is
/// called for each K tile, as soon as the stage is empty. Only this block's consumers read its
/// scales, so their producers wait with the block's `scope` even in a cluster.
template <typename Shared, typename T, typename BeginTile>
__device__ PipelineState fill_stages(Shared& shared, const Params<T>& params, const Work& work,
                                     ptx::Scope scope, const BeginTile& begin_tile) {
  PipelineState state;
  ptx::griddepcontrol_wait();
  for (int index = work.first_tile; index < params.scheduler.count(); index += params.clusters) {
    auto fill = begin_tile(Shared::tile_corner(params, index));
#pragma unroll 1
    for (int k_tile = work.first_k_tile; k_tile < work.first_k_tile + work.k_tiles; ++k_tile) {
      shared.pipeline.producer_wait(state, scope);
      fill(state.stage, k_tile);
      state.advance(Shared::stages);
    }
  }
  return state;
}

/// Loads the tiles of A and B by TMA. A single thread calls this. With multicast, each block of the
/// cluster loads half of B's tile and sends it to both.
template <typename Shared, typename T>
__device__ void produce_tiles(Shared& shared, const Params<T>& params, const Work& work) {
  const int own_b_row = blockIdx.x % 2 * (Shared::block_n / 2);
  const auto produce = [&](ptx::Scope scope, ptx::Barrier* landed, const auto& load_b) {
    return fill_stages(shared, params, work, scope, [&](Position tile) {
      return [&, tile](int stage, int k_tile) {
        const int k = k_tile * (swizzle_row_bytes / sizeof(T));
        ptx::Barrier& full = landed[stage];
        ptx::mbarrier_arrive_expect_tx(full, (params.a_rows + Shared::block_n) * swizzle_row_bytes);
        load_b(shared.stage[stage].b, Position{tile.col, k}, full);
        ptx::cp_async_bulk_tensor_load(&shared.stage[stage].a, params.a, {tile.row, k}, full);
      };
    });
  };
  if (params.plan.multicast) {
    shared.pipeline.producer_tail(produce(
        ptx::Scope::cluster, shared.pair_landed, [&](auto& b, Position at, ptx::Barrier& full) {
          const Position own{static_cast<int>(1U * at.row + own_b_row), at.col};
          ptx::cp_async_bulk_tensor_multicast(b.elements[own_b_row], params.b, own, full, 2);
        }));
  } else if (params.scheduler.rows == 1) {  // Each weight is read once, so L2 need not keep it.
    produce(ptx::Scope::cta, shared.pipeline.full,
            [&, evict_first = ptx::createpolicy_evict_first()](auto& b, Position at,
                                                               ptx::Barrier& full) {
              ptx::cp_async_bulk_tensor_load(&b, params.b, at, full, evict_first);
            });
  } else {
    produce(ptx::Scope::cta, shared.pipeline.full, [&](auto& b, Position at, ptx::Barrier& full) {
      ptx::cp_async_bulk_tensor_load(&b, params.b, at, full);
    });
  }
}

/// With multicast, passes the news that a stage's tiles have landed on to its `full` barrier. A
/// single thread calls this. The other block sends some of those bytes, so waiting for them takes
/// the cluster's scope, which empties L1 and would cost the consumers up to 2% in every plan.
template <typename Shared, typename T>
__device__ void relay_tiles(Shared& shared, const Params<T>& params, const Work& work) {
  PipelineState state;
  fill_stages(shared, params, work, ptx::Scope::cta, [&](Position) {
    return [&](int stage, int) {
      ptx::mbarrier_wait_parity(shared.pair_landed[stage], state.phase, ptx::Scope::cluster);
      ptx::mbarrier_arrive(shared.pipeline.full[stage]);
      state.advance(Shared::stages);
    };
  });
}

/// A cursor that walks along K through one row of scales. `advance_past` moves it on when a K tile
/// ends a block of 128 values: after every tile of FP8, and after every second tile of fp16.
template <typename T>
struct ScaleCursor {
  __device__ ScaleCursor(const Scales<const float>& scales, int row, const Work& work)
      : at(&scales(row, work.first_k_tile / sizeof(T))), step(scales.k_step()) {}

  __device__ void advance_past(int k_tile) {
    if ((k_tile + 1) % sizeof(T) == 0) at += step;
  }

  const float* at;
  std::int64_t step;
};

/// Loads A's scales; a whole warp calls this. If a stage's scales are contiguous and aligned, one
/// lane loads them by TMA. Otherwise every lane copies single floats with cp.async, so the scales
/// may have any order, size and alignment.
template <typename Shared, typename T>
__device__ void produce_a_scales(Shared& shared, const Params<T>& params, const Work& work) {
  const Scales<const float>& scales = params.args.a_scale;
  const auto produce = [&](const auto& copy) {
    fill_stages(shared, params, work, ptx::Scope::cta, [&](Position tile) {
      const int rows = min(Shared::block_m, scales.rows() - tile.row);
      return
          [&, rows, from = ScaleCursor<T>(scales, tile.row, work)](int stage, int k_tile) mutable {
            copy(shared.scales[stage].a, from.at, rows, shared.pipeline.full[stage]);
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
__device__ void produce_b_scales(Shared& shared, const Params<T>& params, const Work& work) {
  const Scales<const float>& scales = params.args.b_scale;
  const unsigned lane = threadIdx.x % warp_size;
  if (lane >= Shared::segments) return;
  fill_stages(shared, params, work, ptx::Scope::cta, [&](Position tile) {
    const int row =
        min<unsigned>((tile.col + lane * Shared::segment) / scale_block, scales.rows() - 1);
    return [&, from = ScaleCursor<T>(scales, row, work)](int stage, int k_tile) mutable {
      ptx::cp_async_float(&shared.scales[stage].b[lane], from.at);
      ptx::cp_async_mbarrier_arrive_noinc(shared.pipeline.full[stage]);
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
