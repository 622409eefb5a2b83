/// @file
/// Chapter 23's kernel with a bias, a residual or both.
///
/// The tensor cores rest while a consumer works on its accumulator. So all that can be done earlier
/// is done during the mainloop, and the addends wait in registers. Only the first split of K adds.
#pragma once

#include "batches.hpp"
#include "bias.cuh"
#include "residual.cuh"

namespace ladder::tile_scheduling {
namespace {

/// Adding is chapter 23's form of an AddEpilogue.
template <typename T>
struct Adding {
  static constexpr bool adds = true;
  static constexpr bool gated = false;

  CUtensorMap residual = {};  // Its box is a subtile.
  Matrix<const T> bias;       // It is empty if there is none.
  Batches batches;            // There are none without a residual.
};

}  // namespace

/// This Consumer is the plain one, with its own `run`.
template <typename T, int slabs, int block_n>
class Consumer<T, slabs, block_n, Adding<T>> : public Consumer<T, slabs, block_n, NoEpilogue> {
  using Plain = Consumer<T, slabs, block_n, NoEpilogue>;
  using Plain::finished_, Plain::k_tiles_, Plain::params_, Plain::work_;
  using Sums = Accumulator<slabs, block_n>;
  using Residual = TileResidual<T, slabs, block_n>;

 public:
  __device__ Consumer(Shared& shared, const Params<T>& params, const Work& work, int warp)
      : Plain(shared, params, work, warp), warp_(warp) {}

  /// Computes all of the block's tiles, as the plain consumer does, and adds to each.
  __device__ Corner run(Sums& acc, const Adding<T>& adding) {
    const bool swap_ab = params_.plan.swap_ab;
    const bool has_residual = adding.batches.count > 0 && work_.split == 0;
    const bool has_bias = adding.bias.cols > 0 && work_.split == 0;
    Residual residual(Plain::shared_, params_, adding.residual, adding.batches.subtiles, warp_);
    if (warp_ == 0) prefetch_share(adding.bias);
    Corner next = Plain::corner_of(work_.first_tile);
    // [tiles]
    for (int index = work_.first_tile;; index += params_.clusters) {
      const bool last = index + params_.clusters >= params_.scheduler.count();
      const Corner corner = next;
      const int k_tile = store_meanwhile(acc, adding.batches.start);
      typename Residual::Held early = {};
      fetch_meanwhile(acc, k_tile, adding.batches, has_residual, last,
                      [&](int batch) { residual.fetch(early, corner, batch); });
      if (!last) next = Plain::corner_of(index + params_.clusters);
      const TileBias<T, slabs, block_n> bias(adding.bias, corner, swap_ab);
      settle(acc);
      if (k_tiles_ > 0) Plain::release_previous();
      if (has_bias) bias.add_to(acc, swap_ab);
      if (has_residual) residual.add_to(acc, early, corner);
      settle(acc);
      if (last) return corner;
      finished_.take(Plain::rounding(acc, adding), corner);
    }
    // [tiles]
  }

 private:
  /// Waits for all the wgmmas that have been started, which may be none. ptxas serializes them
  /// unless one such wait stands between them and any other write to the accumulator.
  static __device__ void settle(Sums& acc) {
    __syncwarp();
    ptx::wgmma_wait_group<0>(reinterpret_cast<ptx::WgmmaAccumulator<slabs * block_n>&>(acc));
  }

  /// Takes a tile's first K tiles, up to `end`, and stores a subtile of the tile before after each.
  /// Returns how many it took. The buffers and the registers are then free.
  __device__ int store_meanwhile(Sums& acc, int end) {
    int k_tile = 0;
    const auto loop = [&](auto k_is_row) {
#pragma unroll 1
      for (; k_tile < end && !finished_.stored(); ++k_tile) {
        Plain::template step<decltype(k_is_row)::value, scope>(acc, k_tile);
        finished_.store_next_subtile();
      }
    };
    params_.operands[0].k_is_row ? loop(std::true_type{}) : loop(std::false_type{});
    while (!finished_.stored()) finished_.store_next_subtile();
    return k_tile;
  }

  /// Takes the rest of a tile's K tiles. With a residual, it stops to call `fetch(batch)` for each
  /// batch, and for the one after the last. It stops once more before any solo K tiles.
  template <typename Fetch>
  __device__ void fetch_meanwhile(Sums& acc, int k_tile, const Batches& batches, bool has_residual,
                                  bool last, const Fetch& fetch) {
    const bool k_is_row = params_.operands[0].k_is_row;
    const int solo_k_tiles = last ? params_.solo_k_tiles : 0;
    const int number = (blockIdx.x >> params_.log2_cluster) + Plain::warpgroup_ * batches.gap / 2;
    const int first_stop = batches.start + (number & batches.delays);
    const int fetches = has_residual ? batches.count + 1 : 0;
#pragma unroll 1
    for (int stop = 0;; ++stop) {
      const int end = stop < fetches ? first_stop + stop * batches.gap
                                     : k_tiles_ - (stop == fetches ? solo_k_tiles : 0);
      k_is_row ? multiply_until<true>(acc, k_tile, end) : multiply_until<false>(acc, k_tile, end);
      if (stop > fetches) break;
      if (stop < fetches) {
        fetch(stop);
      } else if (solo_k_tiles > 0 && Plain::warpgroup_ > 0) {
        ptx::bar_sync_pair(Plain::warpgroup_);
      }
    }
    if (solo_k_tiles > 0) Plain::pass_turn();
  }

  template <bool k_is_row>
  __device__ void multiply_until(Sums& acc, int& k_tile, int end) {
#pragma unroll 1
    for (; k_tile < end; ++k_tile) Plain::template step<k_is_row, Plain::quick_scope>(acc, k_tile);
  }

  int warp_;
};

template <typename T>
Status run_adding(const Plan& plan, const FusedGemm<T>& args, const Context& context) {
  const Matrix<const T>& residual = args.epilogue.residual;
  return run_plan(plan, args, context, [&](Grid grid, Params<T> params) {
    Adding<T> adding{.bias = args.epilogue.bias,
                     .batches = {.start = params.split_k_tiles - params.solo_k_tiles}};
    TensorMaps maps;
    if (!residual.empty()) {
      params.geometry = Geometry(plan, true);  // Even a block that has one tile needs buffers.
      grid.shared_bytes = sizeof(Shared) + params.geometry.storage_bytes;
      const bool persistent = params.clusters < params.scheduler.count();
      adding.batches =
          spread_batches(params.split_k_tiles, held_subtiles(plan.consumer_slabs(), plan.block_n),
                         params.geometry.buffers, persistent, max_solo_k_tiles);
      params.solo_k_tiles = min(solo_k_tiles_for(plan, params.geometry, params.k_tiles),
                                params.split_k_tiles - adding.batches.end());
      adding.residual = plan.swap_ab ? maps.describe(residual, subtile_cols)
                                     : maps.describe(residual, slab_rows, L2Promotion::bytes_256,
                                                     subtile_cols * sizeof(T));
    }
    return maps.status().ok() ? launch_fused(plan, grid, context, params, adding) : maps.status();
  });
}

}  // namespace ladder::tile_scheduling
