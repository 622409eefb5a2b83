/// @file
/// Chapter 17's consumers: the mainloop, which multiplies and promotes along K.
#pragma once

#include "common/tile/descriptor.hpp"
#include "shared.cuh"

namespace ladder::fp8_wgmma {

/// Promotion: scales a stage's partial accumulator, and adds it to the main accumulator. `row` is
/// the first of this thread's two rows in the tile; the other is 8 rows below.
template <typename Shared>
struct Promotion {
  using Accumulator = ptx::WgmmaAccumulator<Shared::block_n>;

  /// Reads the stage's scales, and multiplies A's by B's.
  __device__ Promotion(const typename Shared::StageScales& scales, int row) {
#pragma unroll
    for (int s = 0; s < Shared::segments; ++s) {
      scale[s][0] = scales.b[s] * scales.a[row];
      scale[s][1] = scales.b[s] * scales.a[row + fragment_rows / 2];
    }
  }

  __device__ void add(Accumulator& acc, const Accumulator& partial) const {
#pragma unroll
    for (int j = 0; j < Shared::block_n / fragment_cols; ++j) {
      for (int e = 0; e < 4; ++e) {
        acc[j][e] += partial[j][e] * scale[j * fragment_cols / Shared::segment][e / 2];
      }
    }
  }

  float scale[Shared::segments][2];
};

/// An Operand is the low half of a matrix descriptor, which holds the address; the high half never
/// changes. In 32 bits and behind a shuffle, the compiler keeps it in a uniform register, where
/// wgmma reads it. Otherwise each stage starts by moving it there.
struct Operand {
  __device__ explicit Operand(const void* rows)
      : low(__shfl_sync(~0U, std::uint32_t(matrix_descriptor(ptx::cvta_to_shared(rows))), 0)) {}

  /// Returns the whole descriptor, moved on by `bytes` along K.
  [[nodiscard]] __device__ std::uint64_t descriptor(int bytes) const {
    return advance_descriptor(matrix_descriptor(0) >> 32 << 32 | low, bytes);
  }

  std::uint32_t low;
};

/// A consumer warpgroup's mainloop and its place in the pipeline.
template <typename Shared>
struct Consumer {
  using Accumulator = ptx::WgmmaAccumulator<Shared::block_n>;

  Shared& shared;
  int warp;
  int row =
      ptx::keep_value(warp * fragment_rows + fragment_position(threadIdx.x % warp_size, 0).row);
  /// Where this consumer's rows of A, and B, start in stage 0.
  Operand first_a{shared.stage[0].a.elements[warp / ptx::warpgroup_warps * rows_per_consumer]};
  Operand first_b{shared.stage[0].b.elements[0]};
  PipelineState next = {};  // The next stage to multiply, and its operands.
  Operand a = first_a;
  Operand b = first_b;

  /// Issues the next stage's wgmmas without waiting for them, and returns that stage. It then works
  /// out the descriptors of the stage after, while the tensor cores are busy.
  __device__ int issue(Accumulator& partial, bool accumulate) {
    ptx::wgmma_fence();
#pragma unroll
    for (int bytes = 0; bytes < swizzle_row_bytes; bytes += ptx::wgmma_k_bytes) {
      ptx::wgmma_mma_async<typename Shared::T, Shared::block_n>(
          partial, a.descriptor(bytes), b.descriptor(bytes), accumulate || bytes > 0);
    }
    ptx::wgmma_commit_group();
    // This keeps the compiler from moving later loads in between the wgmmas.
    __syncwarp();
    const int stage = next.stage;
    next.advance(Shared::stages);
    a.low = first_a.low + next.stage * Shared::descriptor_step;
    b.low = first_b.low + next.stage * Shared::descriptor_step;
    return stage;
  }

  /// Hands a stage back to the producers, who will overwrite its tiles and its scales.
  __device__ void release(int stage) {
    __syncwarp();
    if (ptx::elect_sync()) ptx::mbarrier_arrive(shared.pipeline.empty[stage]);
  }

  /// Issues the wgmmas of one block of 128 values of K, and returns its last stage. In FP8 that is
  /// its only stage. In fp16 a block has two, which share their scales and so their promotion.
  __device__ int issue_block(Accumulator& partial) {
    constexpr bool two_stages = tiles_per_block<typename Shared::T> == 2;
    if constexpr (two_stages) {
      const int first = issue(partial, false);
      ptx::wgmma_wait_group<0>(partial);
      release(first);
      shared.pipeline.consumer_wait(next);
    }
    return issue(partial, two_stages);
  }

  /// Multiplies a block of K that has landed, and promotes it into `acc`. Returns whether the next
  /// stage has landed too. Shared memory is slow to answer while wgmmas read it, so this asks for
  /// the scales and for that answer first, and only then waits for the wgmmas.
  __device__ bool step(Accumulator& acc, Accumulator& partial) {
    const int stage = issue_block(partial);
    if constexpr (scales_fit(Shared::consumers, Shared::block_n)) {
      const Promotion<Shared> promotion(shared.scales[stage], row);
      const bool landed = ptx::mbarrier_test_parity(shared.pipeline.full[next.stage], next.phase);
      ptx::wgmma_wait_group<0>(partial);
      release(stage);
      promotion.add(acc, partial);
      return landed;
    } else {  // The scales are read as they are used, so the stage is released last.
      const bool landed = ptx::mbarrier_test_parity(shared.pipeline.full[next.stage], next.phase);
      ptx::wgmma_wait_group<0>(partial);
      Promotion<Shared>(shared.scales[stage], row).add(acc, partial);
      release(stage);
      return landed;
    }
  }

  /// Runs one tile's mainloop. While the producers keep ahead, it stays in the inner loop, where
  /// nothing but a branch stands between one stage's promotion and the next stage's wgmmas.
  __device__ void mainloop(Accumulator& acc, int k_tiles) {
    Accumulator partial;
    while (k_tiles > 0) {
      shared.pipeline.consumer_wait(next);
      bool landed = false;
#pragma unroll 1
      do {
        landed = step(acc, partial);
        k_tiles -= tiles_per_block<typename Shared::T>;
      } while ((k_tiles > 0) & landed);
    }
  }

  /// Runs one tile's mainloop without promotion, for the lesson's experiment. As in chapter 12, the
  /// tensor cores accumulate all of K.
  __device__ void mainloop_unpromoted(Accumulator& acc, int k_tiles) {
    for (; k_tiles > 0; --k_tiles) {
      shared.pipeline.consumer_wait(next);
      const int stage = issue(acc, true);
      ptx::wgmma_wait_group<0>(acc);
      release(stage);
    }
  }
};

}  // namespace ladder::fp8_wgmma
