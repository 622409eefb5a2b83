/// @file
/// What chapter 17's consumers do with one tile: sum and promote along K, then send it off.
#pragma once

#include "common/ptx/tma.cuh"
#include "common/tile/wgmma_tile.cuh"
#include "shared.cuh"

namespace ladder::fp8_wgmma {

/// One warpgroup's way through the stages. The tensor cores always have the next stage before it
/// turns to anything else, even when that stage belongs to the next tile.
template <typename Tile>
struct Consumer {
  using Accumulator = ptx::WgmmaAccumulator<Tile::width>;

  Tile& shared;
  int warp;
  bool pairs;
  int row =
      ptx::keep_value(warp * fragment_rows + fragment_position(threadIdx.x % warp_size, 0).row);
  PipelineState starting = {};
  PipelineState finishing = {};

  /// Hands a stage to the tensor cores. After the block's last there is none, and they multiply
  /// stale bytes for nobody: with a branch here, the compiler would wait after every wgmma.
  __device__ void start(Accumulator& partial, bool accumulate = false) {
    auto& stage = shared.stage[starting.stage];
    const int own_row = warp / ptx::warpgroup_warps * rows_per_consumer;
    multiply_tile<Tile::width>(partial, stage.a.elements[own_row], stage.b.elements[0], accumulate);
    starting.advance(Tile::stages);
  }

  __device__ void await(bool exists) {
    if (exists) shared.pipeline.consumer_wait(starting);
  }

  __device__ void release() {
    __syncwarp();
    if (ptx::elect_sync()) {
      ptx::Barrier& empty = shared.pipeline.empty[finishing.stage];
      ptx::mbarrier_arrive(empty);
      if (pairs) ptx::mbarrier_arrive_cluster(1 - blockIdx.x % 2, empty);
    }
    finishing.advance(Tile::stages);
  }

  /// What this thread's two rows of each segment are to be multiplied by.
  struct Factors {
    float of[Tile::segments][2];
  };

  /// Those of the oldest stage. They belong to it, so they are read before it is released.
  [[nodiscard]] __device__ Factors factors() const {
    const auto& scales = shared.scales[finishing.stage];
    Factors result;
    for (int s = 0; s < Tile::segments; ++s) {
      result.of[s][0] = scales.b[s] * scales.a[row];
      result.of[s][1] = scales.b[s] * scales.a[row + fragment_rows / 2];
    }
    return result;
  }

  /// Waits for the oldest stage, with `pending` newer ones still running, and scales it into
  /// `acc`.
  template <int pending>
  __device__ void promote(Accumulator& acc, Accumulator& partial, const Factors& factor) {
    ptx::wgmma_wait_group<pending>(partial);
    release();
    add_scaled<0>(acc, partial, factor);
  }

  /// `partial` starts at fragment `first` of the tile.
  template <int first, int count>
  __device__ static void add_scaled(Accumulator& acc, const float (&partial)[count][4],
                                    const Factors& factor) {
#pragma unroll
    for (int j = first; j < first + count; ++j) {
      for (int e = 0; e < 4; ++e) {
        acc[j][e] += partial[j - first][e] * factor.of[j * fragment_cols / Tile::segment][e / 2];
      }
    }
  }

  /// Promotes the only running stage, and sees that the next has landed.
  __device__ void finish_stage(Accumulator& acc, Accumulator& partial, bool next_exists) {
    const Factors factor = factors();
    await(next_exists);  // Now, while the tensor cores are still busy.
    promote<0>(acc, partial, factor);
  }

  /// With one set of partial sums, which holds the tile's first stage, already started. Afterwards
  /// it holds the next tile's, if there are `more`.
  __device__ void sum_with_one_set(Accumulator& acc, Accumulator& partial, int k_tiles, bool more) {
#pragma unroll 1
    for (; k_tiles > 0; --k_tiles) {
      finish_stage(acc, partial, more || k_tiles > 1);
      start(partial);
    }
  }

  /// The same with a second set, which the tensor cores fill while the first is promoted.
  __device__ void sum_with_two_sets(Accumulator& acc, Accumulator& even, int k_tiles, bool more) {
    Accumulator odd;
    const auto turn = [&](Accumulator& next, Accumulator& current) {
      const Factors factor = factors();
      await(true);
      start(next);
      promote<1>(acc, current, factor);
    };
    ptx::wgmma_wait_group<0>(even);  // The compiler cannot follow two sets from tile to tile.
    if (k_tiles == 0) return;
#pragma unroll 1
    for (; k_tiles > 2; k_tiles -= 2) {
      turn(odd, even);
      turn(even, odd);
    }
    if (k_tiles == 2) {
      turn(odd, even);
      finish_stage(acc, odd, more);
    } else {
      finish_stage(acc, even, more);
    }
    start(even);
  }

  __device__ void sum_tile(Accumulator& acc, Accumulator& partial, int k_tiles, bool more) {
    if constexpr (sets_fit(3, Tile::consumers, Tile::width)) {
      sum_with_two_sets(acc, partial, k_tiles, more);
    } else {
      sum_with_one_set(acc, partial, k_tiles, more);
    }
  }
};

/// One tile, for which only half a set of partial sums fits: the left half, then the right.
template <typename Tile>
__device__ void sum_in_halves(Consumer<Tile>& consumer, ptx::WgmmaAccumulator<Tile::width>& acc,
                              int k_tiles) {
  constexpr int half = Tile::width / 2;
  const int own_row = consumer.warp / ptx::warpgroup_warps * rows_per_consumer;
  ptx::WgmmaAccumulator<half> partial;
#pragma unroll 1
  for (; k_tiles > 0; --k_tiles) {
    auto& stage = consumer.shared.stage[consumer.finishing.stage];
    consumer.shared.pipeline.consumer_wait(consumer.finishing);
    multiply_tile<half>(partial, stage.a.elements[own_row], stage.b.elements[0], false);
    const auto factor = consumer.factors();
    ptx::wgmma_wait_group<0>(partial);
    consumer.template add_scaled<0>(acc, partial, factor);
    multiply_tile<half>(partial, stage.a.elements[own_row], stage.b.elements[half], false);
    ptx::wgmma_wait_group<0>(partial);
    consumer.release();
    consumer.template add_scaled<half / fragment_cols>(acc, partial, factor);
  }
}

/// A warp hands its 16 rows to TMA, and goes on without waiting for them to leave. If the width is
/// no multiple of a chunk's, the last chunk overlaps the one before it.
template <typename Tile, typename T>
__device__ void send_rows(const Params<T>& params, Position corner,
                          const ptx::WgmmaAccumulator<Tile::width>& acc,
                          typename Tile::Staging& staging) {
  if constexpr (Tile::width >= swizzle_cols) {
    if (params.tma_stores_c) {
      const auto first_col = [](int i) {
        return min(i * swizzle_cols, Tile::width - swizzle_cols);
      };
      const Position own = square_row(threadIdx.x % warp_size);
      ptx::cp_async_bulk_wait_group_read<0>();  // The last tile's rows have left.
      __syncwarp();
#pragma unroll
      for (int j = 0; j < Tile::chunks * swizzle_cols; j += square_side) {
        std::uint32_t square[4];
        const int col = j % swizzle_cols;
        pack_square<bf16>(square, acc, (first_col(j / swizzle_cols) + col) / fragment_cols);
        ptx::stmatrix(staging.chunk[j / swizzle_cols].chunk(own.row, col + own.col), square);
      }
      ptx::fence_proxy_async();
      __syncwarp();
      if (ptx::elect_sync()) {
        for (int i = 0; i < Tile::chunks; ++i) {
          const Position at{corner.row, corner.col + first_col(i)};
          params.c_exceeds_l2 ? ptx::cp_async_bulk_tensor_store(params.c, at, &staging.chunk[i],
                                                                ptx::createpolicy_evict_first())
                              : ptx::cp_async_bulk_tensor_store(params.c, at, &staging.chunk[i]);
        }
        ptx::cp_async_bulk_commit_group();
      }
      return;
    }
  }
  __syncwarp();
  store_rows<Tile::width>(params.args.c.from(corner.row, corner.col), acc,
                          &ptx::keep_address(staging.rows));
}

}  // namespace ladder::fp8_wgmma
