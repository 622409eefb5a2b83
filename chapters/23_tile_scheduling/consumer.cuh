/// @file
/// Chapter 23's consumers, and their mainloop.
#pragma once

#include "common/tile/descriptor.hpp"
#include "common/tile/no_epilogue.hpp"
#include "epilogue.cuh"

namespace ladder::tile_scheduling {

/// Starts the wgmmas that multiply a K tile, four for each slab. `a` and `b` are the descriptors of
/// the stage's operands. If `k_is_row`, wgmma transposes `mma_a` as it reads it. A consumer's
/// second slab lies `slab_step` bytes after its first.
template <typename T, int slabs, int block_n, bool k_is_row, int slab_step>
__device__ void multiply(Accumulator<slabs, block_n>& acc, std::uint64_t a, std::uint64_t b,
                         bool accumulate) {
  constexpr int wgmma_k = 16;
  constexpr int b_step = wgmma_k * sizeof(T);
  constexpr int a_step = k_is_row ? wgmma_k * swizzle_row_bytes : b_step;
  ptx::wgmma_fence();
#pragma unroll
  for (int i = 0; i < block_k / wgmma_k; ++i) {
#pragma unroll
    for (int slab = 0; slab < slabs; ++slab) {
      ptx::wgmma_mma_async<T, block_n, k_is_row>(
          acc[slab], advance_descriptor(a, slab * slab_step + i * a_step),
          advance_descriptor(b, i * b_step), accumulate || i > 0);
    }
  }
  ptx::wgmma_commit_group();
}

/// A Consumer, one warpgroup, computes `slabs` slabs of each of the block's tiles. `warp` counts
/// among the consumers' warps.
template <typename T, int slabs, int block_n, typename Epilogue>
class Consumer {
 public:
  /// The consumer's part of C has the accumulator's size, unless chapter 24's gate halves it.
  static constexpr int c_slabs = Epilogue::gated ? 1 : slabs;
  static constexpr int c_cols = Epilogue::gated && slabs == 1 ? block_n / 2 : block_n;

  /// Returns a function that rounds one subtile of C from a finished accumulator.
  template <typename Fused>
  static __device__ auto rounding(const Accumulator<slabs, block_n>& acc, const Fused& epilogue) {
    return [&]([[maybe_unused]] int slab, int index) {
      if constexpr (Epilogue::gated) {
        return epilogue.gate_subtile(acc, index);
      } else {
        return round_subtile<T>(acc[slab], index);
      }
    };
  }

  __device__ Consumer(Shared& shared, const Params<T>& params, const Work& work, int warp)
      : shared_(shared),
        params_(params),
        work_(work),
        warpgroup_(warp / ptx::warpgroup_warps),
        k_tiles_(__shfl_sync(~0U, work.k_tiles, 0)),  // The shuffle tells ptxas that it is uniform.
        finished_(shared, params, warp) {
    // One thread of the warpgroup releases a stage to each block that helps to fill it.
    const int lane = threadIdx.x % warp_size;
    const bool releases = lane % ptx::warpgroup_warps == warp % ptx::warpgroup_warps &&
                          ((work.same_mma_a | work.same_mma_b) >> lane & 1) != 0;
    filler_ = ptx::keep_value(releases ? lane : -1);
    const std::uint32_t storage = ptx::cvta_to_shared(shared.storage());
    first_a_ = matrix_descriptor(storage + warpgroup_ * c_slabs * slab_bytes);
    first_b_ = matrix_descriptor(storage + params.operands[1].offset);
  }

  /// Computes all of the block's tiles, and stores all but the last, which is left in `acc`.
  /// Returns the corner of this consumer's part of that one.
  __device__ Corner run(Accumulator<slabs, block_n>& acc, const Epilogue& epilogue) {
    Corner next = corner_of(work_.first_tile);
    for (int index = work_.first_tile;; index += params_.clusters) {
      const bool last = index + params_.clusters >= params_.scheduler.count();
      multiply_tile(acc, last);
      while (!finished_.stored()) finished_.store_next_subtile();  // Some are left if K is short.
      const Corner corner = next;
      if (!last) next = corner_of(index + params_.clusters);
      for (auto& slab : acc) ptx::wgmma_wait_group<0>(slab);
      if (k_tiles_ > 0) release_previous();
      if (last) return corner;
      finished_.take(rounding(acc, epilogue), corner);
    }
  }

 protected:
  /// A narrow tile's step is so short that a wait which also empties L1 slows it. The lighter wait
  /// would instead wait for this thread's TMA stores, so it is not used among them.
  static constexpr auto quick_scope = slabs * block_n <= 96 ? ptx::Scope::cluster_shared : scope;

  /// Returns the corner of this consumer's part of the cluster's tile `index`.
  [[nodiscard]] __device__ Corner corner_of(int index) const {
    const Corner corner = work_.corner(params_, index);
    return {corner.row + warpgroup_ * c_slabs * slab_rows, corner.col};
  }

  /// Runs the mainloop that suits the layout. Chapter 24's gate is slow enough to want solo K tiles
  /// in every tile, and only its tall tiles swap A and B, as a B that is K×N needs.
  __device__ void multiply_tile(Accumulator<slabs, block_n>& acc, bool last) {
    const int solo_k_tiles = last || Epilogue::gated ? params_.solo_k_tiles : 0;
    const bool k_is_row = (!Epilogue::gated || slabs > 1) && params_.operands[0].k_is_row;
    k_is_row ? mainloop<true>(acc, solo_k_tiles) : mainloop<false>(acc, solo_k_tiles);
  }

  /// Starts all of a tile's wgmmas, and stores the tile before it meanwhile.
  ///
  /// No mainloop follows a block's last tile to hide its epilogue. So its last K tiles are taken
  /// solo, as in a ping-pong: each consumer waits until the one before it has started all its
  /// wgmmas. That one then finishes early, and stores while this one multiplies.
  template <bool k_is_row>
  __device__ void mainloop(Accumulator<slabs, block_n>& acc, int solo_k_tiles) {
    int k_tile = 0;
#pragma unroll 1
    for (int end = warpgroup_ > 0 ? k_tiles_ - solo_k_tiles : k_tiles_;; end = k_tiles_) {
#pragma unroll 1
      for (; k_tile < end && !finished_.stored(); ++k_tile) {
        step<k_is_row, scope>(acc, k_tile);
        finished_.store_next_subtile();
      }
#pragma unroll 1
      for (; k_tile < end; ++k_tile) step<k_is_row, quick_scope>(acc, k_tile);
      if (end == k_tiles_) break;
      ptx::bar_sync_pair(warpgroup_);
    }
    if (solo_k_tiles > 0) pass_turn();
  }

  /// Lets the next consumer, if there is one, take its solo K tiles.
  __device__ void pass_turn() const {
    if (warpgroup_ + 1 < params_.plan.consumers()) ptx::bar_sync_pair(warpgroup_ + 1);
  }

  /// Starts one K tile's wgmmas, and releases the stage of the one before.
  template <bool k_is_row, ptx::Scope wait_scope>
  __device__ void step(Accumulator<slabs, block_n>& acc, int k_tile) {
    const unsigned offset = unsigned(state_.stage * params_.geometry.stage_bytes) / vector_bytes;
    shared_.pipeline.consumer_wait(state_, wait_scope);
    multiply<T, slabs, block_n, k_is_row, slab_bytes * cols_per_output<Epilogue>>(
        acc, first_a_ + offset, first_b_ + offset, k_tile > 0);
    ptx::wgmma_wait_group<1>();
    if (k_tile > 0) release_previous();
    previous_stage_ = state_.stage;
    state_.advance(params_.geometry.stages);
  }

  __device__ void release_previous() {
    if (filler_ >= 0)
      ptx::mbarrier_arrive_cluster(filler_, shared_.pipeline.empty[previous_stage_]);
  }

  Shared& shared_;
  const Params<T>& params_;
  const Work& work_;
  int warpgroup_;
  int k_tiles_;
  int filler_;             // The rank of the block to which this thread releases stages, or -1.
  std::uint64_t first_a_;  // The descriptors of its operands in the first stage.
  std::uint64_t first_b_;
  PipelineState state_;
  int previous_stage_ = 0;
  FinishedTile<T, c_slabs, c_cols, held_subtiles(slabs, block_n)> finished_;
};

}  // namespace ladder::tile_scheduling
