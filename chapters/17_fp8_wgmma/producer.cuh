/// @file
/// Chapter 17's producers. A stage can be as short as 300 clocks, and a warp that shares its
/// scheduler with the consumers gets through few instructions in that time. So the tiles, A's
/// scales and B's scales have a warp each, and each loop only advances a pointer.
#pragma once

#include "common/ptx/cp_async.cuh"
#include "common/ptx/griddepcontrol.cuh"
#include "common/ptx/tma.cuh"
#include "shared.cuh"

namespace ladder::fp8_wgmma {

/// Calls `begin(corner)` for each of this block's tiles. That returns the function which fills a
/// stage, given the stage's number and its tile of K.
template <typename Tile, typename T, typename Begin>
__device__ PipelineState fill_stages(Tile& shared, const Params<T>& params, const Work& work,
                                     const Begin& begin) {
  PipelineState state;
  ptx::griddepcontrol_wait();
  for (int index = work.first_tile; index < params.order.count(); index += params.clusters) {
    auto fill = begin(Tile::corner(params, index));
#pragma unroll 1
    for (int k_tile = work.first_k_tile; k_tile < work.first_k_tile + work.k_tiles; ++k_tile) {
      shared.pipeline.producer_wait(state);
      fill(state.stage, k_tile);
      state.advance(Tile::stages);
    }
  }
  return state;
}

/// One thread.
template <typename Tile, typename T>
__device__ void produce_tiles(Tile& shared, const Params<T>& params, const Work& work) {
  const int half = blockIdx.x % 2 * (Tile::width / 2);
  const auto produce = [&](const auto& load_b) {
    return fill_stages(shared, params, work, [&](Position tile) {
      return [&, tile](int stage, int k_tile) {
        const int k = k_tile * (swizzle_row_bytes / sizeof(T));
        ptx::Barrier& full = shared.pipeline.full[stage];
        ptx::mbarrier_arrive_expect_tx(full, (params.rows + Tile::width) * swizzle_row_bytes);
        load_b(shared.stage[stage].b, Position{tile.col, k}, full);
        ptx::cp_async_bulk_tensor_load(&shared.stage[stage].a, params.a, {tile.row, k}, full);
      };
    });
  };
  if (params.plan.pairs) {
    shared.pipeline.producer_tail(produce([&](auto& b, Position at, ptx::Barrier& full) {
      const Position own{static_cast<int>(1U * at.row + half), at.col};
      ptx::cp_async_bulk_tensor_multicast(b.elements[half], params.b, own, full, 2);
    }));
  } else if (params.order.rows == 1) {  // Each weight is read once.
    produce([&, once = ptx::createpolicy_evict_first()](auto& b, Position at, ptx::Barrier& full) {
      ptx::cp_async_bulk_tensor_load(&b, params.b, at, full, once);
    });
  } else {
    produce([&](auto& b, Position at, ptx::Barrier& full) {
      ptx::cp_async_bulk_tensor_load(&b, params.b, at, full);
    });
  }
}

/// One row's scales, from stage to stage. A block of fp16 values takes two stages.
template <typename T>
struct ScaleCursor {
  __device__ ScaleCursor(const Scales<const float>& scales, int row, const Work& work)
      : at(&scales(row, work.first_k_tile / sizeof(T))), step(scales.k_step()) {}

  __device__ void leave(int k_tile) {
    if ((k_tile + 1) % sizeof(T) == 0) at += step;
  }

  const float* at;
  std::int64_t step;
};

/// One warp. One thread has TMA bring a stage's scales, if they lie side by side. Otherwise every
/// lane copies single floats, so the scales may have any order, size and alignment.
template <typename Tile, typename T>
__device__ void produce_a_scales(Tile& shared, const Params<T>& params, const Work& work) {
  const Scales<const float>& scales = params.args.a_scale;
  const auto produce = [&](const auto& copy) {
    fill_stages(shared, params, work, [&](Position tile) {
      const int rows = min(Tile::height, scales.rows() - tile.row);
      return
          [&, rows, from = ScaleCursor<T>(scales, tile.row, work)](int stage, int k_tile) mutable {
            copy(shared.scales[stage].a, from.at, rows, shared.pipeline.full[stage]);
            from.leave(k_tile);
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
      ptx::mbarrier_arrive_expect_tx(full, rows * sizeof(float));
      ptx::cp_async_bulk(to, from, rows * sizeof(float), full);
    });
  }
}

/// One lane for each segment. Columns past C's edge get the last scale, and nobody stores them.
template <typename Tile, typename T>
__device__ void produce_b_scales(Tile& shared, const Params<T>& params, const Work& work) {
  const Scales<const float>& scales = params.args.b_scale;
  const unsigned lane = threadIdx.x % warp_size;
  if (lane >= Tile::segments) return;
  fill_stages(shared, params, work, [&](Position tile) {
    const int row =
        min<unsigned>((tile.col + lane * Tile::segment) / scale_block, scales.rows() - 1);
    return [&, from = ScaleCursor<T>(scales, row, work)](int stage, int k_tile) mutable {
      ptx::cp_async_float(&shared.scales[stage].b[lane], from.at);
      ptx::cp_async_mbarrier_arrive_noinc(shared.pipeline.full[stage]);
      from.leave(k_tile);
    };
  });
}

/// How many arrivals those three make at a stage's barrier.
template <typename Tile, typename T>
__device__ int fillers(const Params<T>& params) {
  return 1 + (params.tma_loads_scales ? 1 : warp_size) + Tile::segments;
}

}  // namespace ladder::fp8_wgmma
