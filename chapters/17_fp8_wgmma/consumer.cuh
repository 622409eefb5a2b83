/// @file
/// Chapter 17's consumers: the mainloop, which multiplies and promotes along K, and the epilogue.
#pragma once

#include "common/ptx/tma.cuh"
#include "common/tile/wgmma_tile.cuh"
#include "shared.cuh"

namespace ladder::fp8_wgmma {

/// A consumer warpgroup's mainloop and its place in the pipeline. Each stage is multiplied into a
/// partial accumulator, which is then promoted: scaled and added to the main accumulator, `acc`.
/// A tile's mainloop ends by issuing the next tile's first stage, which runs during the epilogue.
template <typename Shared>
struct Consumer {
  using Accumulator = ptx::WgmmaAccumulator<Shared::block_n>;

  Shared& shared;
  int warp;
  bool multicast;
  /// The first of this thread's two rows in the tile. The other is 8 rows below.
  int row =
      ptx::keep_value(warp * fragment_rows + fragment_position(threadIdx.x % warp_size, 0).row);
  PipelineState read_state = {};     // The next stage to multiply.
  PipelineState release_state = {};  // The oldest stage still held: the next to promote.

  /// Issues the next stage's wgmmas, and does not wait for them. After the block's last stage, one
  /// extra call runs on old data and its result is discarded. A branch to skip it would make the
  /// compiler wait after every wgmma.
  __device__ void issue(Accumulator& partial, bool accumulate = false) {
    auto& stage = shared.stage[read_state.stage];
    const int own_row = warp / ptx::warpgroup_warps * rows_per_consumer;
    multiply_tile<Shared::block_n>(partial, stage.a.elements[own_row], stage.b.elements[0],
                                   accumulate);
    read_state.advance(Shared::stages);
  }

  /// Waits until the next stage's tiles and scales have landed, if such a stage `exists`.
  __device__ void wait_full(bool exists) {
    if (exists) shared.pipeline.consumer_wait(read_state);
  }

  /// Hands the oldest stage back to the producers: with multicast, to those of both blocks. The
  /// local arrival also releases the loads of the scales, which the other block never writes.
  __device__ void release() {
    __syncwarp();
    if (ptx::elect_sync()) {
      ptx::Barrier& empty = shared.pipeline.empty[release_state.stage];
      ptx::mbarrier_arrive(empty);
      if (multicast) ptx::mbarrier_arrive_cluster(1 - blockIdx.x % 2, empty);
    }
    release_state.advance(Shared::stages);
  }

  /// A's scale times B's, for each segment and each of this thread's two rows.
  struct CombinedScales {
    float of[Shared::segments][2];
  };

  /// Reads the oldest stage's scales. Call this before `release`, which lets the producers
  /// overwrite them.
  [[nodiscard]] __device__ CombinedScales load_scales() const {
    const auto& scales = shared.scales[release_state.stage];
    CombinedScales result;
    for (int s = 0; s < Shared::segments; ++s) {
      result.of[s][0] = scales.b[s] * scales.a[row];
      result.of[s][1] = scales.b[s] * scales.a[row + fragment_rows / 2];
    }
    return result;
  }

  /// Waits for the oldest stage's wgmmas, releases the stage, and promotes `partial` into `acc`.
  /// The wgmmas of `pending` newer stages may go on running.
  template <int pending>
  __device__ void promote(Accumulator& acc, Accumulator& partial, const CombinedScales& scale) {
    ptx::wgmma_wait_group<pending>(partial);
    release();
    add_scaled<0>(acc, partial, scale);
  }

  /// Adds `partial` × `scale` to `acc`, starting at fragment `first` of `acc`.
  template <int first, int count>
  __device__ static void add_scaled(Accumulator& acc, const float (&partial)[count][4],
                                    const CombinedScales& scale) {
#pragma unroll
    for (int j = first; j < first + count; ++j) {
      for (int e = 0; e < 4; ++e) {
        acc[j][e] += partial[j - first][e] * scale.of[j * fragment_cols / Shared::segment][e / 2];
      }
    }
  }

  /// Promotes a stage when no other is in flight, and waits until the next has landed.
  __device__ void finish_stage(Accumulator& acc, Accumulator& partial, bool next_exists) {
    const CombinedScales scale = load_scales();
    wait_full(next_exists);  // Wait here, while the tensor cores are still busy.
    promote<0>(acc, partial, scale);
  }

  /// Runs one tile's mainloop with one partial accumulator. On entry, the tile's first stage has
  /// already been issued into `partial`. On return, so has the first stage of the next tile, if
  /// there is one.
  __device__ void mainloop_single_buffered(Accumulator& acc, Accumulator& partial, int k_tiles,
                                           bool has_next_tile) {
#pragma unroll 1
    for (; k_tiles > 0; --k_tiles) {
      finish_stage(acc, partial, has_next_tile || k_tiles > 1);
      issue(partial);
    }
  }

  /// Runs one tile's mainloop with two partial accumulators, `even` and `odd`: the tensor cores
  /// fill one while the warps promote the other. On entry and on return, `even` holds a tile's
  /// first stage, as `partial` does in `mainloop_single_buffered`.
  __device__ void mainloop_double_buffered(Accumulator& acc, Accumulator& even, int k_tiles,
                                           bool has_next_tile) {
    Accumulator odd;
    const auto step = [&](Accumulator& next, Accumulator& current) {
      const CombinedScales scale = load_scales();
      wait_full(true);
      issue(next);
      promote<1>(acc, current, scale);
    };
    // The compiler cannot track two accumulators in flight from one tile to the next, so wait.
    ptx::wgmma_wait_group<0>(even);
    if (k_tiles == 0) return;
#pragma unroll 1
    for (; k_tiles > 2; k_tiles -= 2) {
      step(odd, even);
      step(even, odd);
    }
    if (k_tiles == 2) {
      step(odd, even);
      finish_stage(acc, odd, has_next_tile);
    } else {
      finish_stage(acc, even, has_next_tile);
    }
    issue(even);
  }

  /// Runs one tile's mainloop, double-buffered if the registers hold three accumulators.
  __device__ void mainloop(Accumulator& acc, Accumulator& partial, int k_tiles,
                           bool has_next_tile) {
    if constexpr (accumulators_fit(3, Shared::consumers, Shared::block_n)) {
      mainloop_double_buffered(acc, partial, k_tiles, has_next_tile);
    } else {
      mainloop_single_buffered(acc, partial, k_tiles, has_next_tile);
    }
  }
};

/// Runs the mainloop of a tile whose partial accumulator has room for only half its columns. Each
/// stage is multiplied and promoted in two parts along N, one after the other.
template <typename Shared>
__device__ void mainloop_in_two_parts(Consumer<Shared>& consumer,
                                      ptx::WgmmaAccumulator<Shared::block_n>& acc, int k_tiles) {
  constexpr int part_n = Shared::block_n / 2;
  const int own_row = consumer.warp / ptx::warpgroup_warps * rows_per_consumer;
  ptx::WgmmaAccumulator<Shared::block_n / 2> partial;  // `part_n` here would crash nvcc 12.8.
#pragma unroll 1
  for (; k_tiles > 0; --k_tiles) {
    auto& stage = consumer.shared.stage[consumer.release_state.stage];
    consumer.shared.pipeline.consumer_wait(consumer.release_state);
    multiply_tile<part_n>(partial, stage.a.elements[own_row], stage.b.elements[0], false);
    const auto scale = consumer.load_scales();
    ptx::wgmma_wait_group<0>(partial);
    consumer.template add_scaled<0>(acc, partial, scale);
    multiply_tile<part_n>(partial, stage.a.elements[own_row], stage.b.elements[part_n], false);
    ptx::wgmma_wait_group<0>(partial);
    consumer.release();
    consumer.template add_scaled<part_n / fragment_cols>(acc, partial, scale);
  }
}

/// Rounds this warp's 16 rows to bf16 and stores them at `corner` in C. If it can, it stages them
/// in shared memory as 64-column subtiles, starts a TMA store for each, and does not wait. Where
/// `block_n` is no multiple of 64, the last subtile overlaps the one before it.
template <typename Shared, typename T>
__device__ void epilogue(const Params<T>& params, Position corner,
                         const ptx::WgmmaAccumulator<Shared::block_n>& acc,
                         typename Shared::Staging& staging) {
  if constexpr (Shared::block_n >= swizzle_cols) {
    if (params.tma_stores_c) {
      const auto first_col = [](int i) {
        return min(i * swizzle_cols, Shared::block_n - swizzle_cols);
      };
      const Position own = square_row(threadIdx.x % warp_size);
      ptx::cp_async_bulk_wait_group_read<0>();  // TMA has read the previous tile's rows.
      __syncwarp();
#pragma unroll
      for (int j = 0; j < Shared::subtiles * swizzle_cols; j += square_side) {
        std::uint32_t square[4];
        const int col = j % swizzle_cols;
        pack_square<bf16>(square, acc, (first_col(j / swizzle_cols) + col) / fragment_cols);
        ptx::stmatrix(staging.subtile[j / swizzle_cols].chunk(own.row, col + own.col), square);
      }
      ptx::fence_proxy_async();
      __syncwarp();
      if (ptx::elect_sync()) {
        for (int i = 0; i < Shared::subtiles; ++i) {
          const Position at{corner.row, corner.col + first_col(i)};
          params.c_exceeds_l2 ? ptx::cp_async_bulk_tensor_store(params.c, at, &staging.subtile[i],
                                                                ptx::createpolicy_evict_first())
                              : ptx::cp_async_bulk_tensor_store(params.c, at, &staging.subtile[i]);
        }
        ptx::cp_async_bulk_commit_group();
      }
      return;
    }
  }
  __syncwarp();
  store_rows<Shared::block_n>(params.args.c.from(corner.row, corner.col), acc,
                              &ptx::keep_address(staging.rows));
}

}  // namespace ladder::fp8_wgmma
