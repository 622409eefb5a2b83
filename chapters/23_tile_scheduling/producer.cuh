/// @file
/// Chapter 23's producers. There are two, one for each operand: a small tile's stage lasts only
/// some 200 clocks, which is too short for one thread to load both.
#pragma once

#include "common/ptx/griddepcontrol.cuh"
#include "shared.cuh"

namespace ladder::tile_scheduling {

/// A Producer fills one operand's part of each stage: `mma_a` if `side` is 0, and `mma_b` if it is
/// 1. A whole warp constructs it, and then one thread runs it.
template <typename T>
class Producer {
 public:
  /// The shuffles make the compiler finish this arithmetic here, before the cluster's barrier.
  __device__ Producer(Shared& shared, const Params<T>& params, int side)
      : shared_(shared),
        params_(params),
        side_(side),
        work_(params, blockIdx.x),
        slice_row_(
            __shfl_sync(~0U, (side == 0 ? work_.rank_n : work_.rank_m) * operand().slice_rows, 0)),
        receivers_(__shfl_sync(~0U, side == 0 ? work_.same_mma_a : work_.same_mma_b, 0)),
        tile_row_(__shfl_sync(~0U, first_row_of(work_.first_tile), 0)),
        bytes_(__shfl_sync(~0U, tile_bytes(), 0)),
        k_(work_.first_k_tile * block_k) {}

  __device__ void run() {
    ptx::griddepcontrol_wait_and_launch_dependents();
    for (int index = work_.first_tile; index < params_.scheduler.count();) {
      operand().evict_first ? load_tile(ptx::createpolicy_evict_first()) : load_tile();
      k_step_ = -k_step_;  // The next tile starts at the end of K that this one left in L2.
      k_ += k_step_;
      index += params_.clusters;
      tile_row_ = first_row_of(index);
      bytes_ = tile_bytes();
    }
    // This block must not exit while other blocks' consumers still arrive at its barriers.
    if (params_.log2_cluster_tiles == 0) return;
#pragma unroll 1
    for (int i = 0; i < params_.geometry.stages; ++i, state_.advance(params_.geometry.stages)) {
      shared_.pipeline.producer_wait(state_, scope);
    }
  }

 private:
  [[nodiscard]] __device__ const Operand& operand() const { return params_.operands[side_]; }

  /// Returns the operand's first row in this block's part of the cluster's tile `index`.
  [[nodiscard]] __device__ unsigned first_row_of(int index) const {
    const Corner corner = work_.corner(params_, index);
    return side_ == 0 ? corner.row : corner.col;
  }

  /// Loads all of a tile's K tiles. Each kind of load gets a loop of its own, without branches.
  /// `policy` is the cache policy: evict-first, or no argument for none.
  template <typename... Policy>
  __device__ void load_tile(Policy... policy) {
    const bool short_box = operand().has_edge_map() && tile_row_ + slice_row_ >= operand().edge_row;
    const CUtensorMap& map = short_box ? params_.edge_maps[side_] : params_.maps[side_];
    const ptx::CtaMask receivers{static_cast<std::uint16_t>(receivers_)};
    if (operand().slices > 1) {
      load_boxes([&](void* to, Position at, ptx::Barrier& full) {
        ptx::cp_async_bulk_tensor_multicast(to, map, at, full, receivers, policy...);
      });
    } else {
      load_boxes([&](void* to, Position at, ptx::Barrier& full) {
        ptx::cp_async_bulk_tensor_load(to, map, at, full, policy...);
      });
    }
  }

  template <typename Load>
  __device__ void load_boxes(const Load& load) {
    const unsigned edge_row = operand().edge_row;
    if (!operand().k_is_row) {
      const unsigned row = min(tile_row_ + slice_row_, edge_row);
      return for_each_stage([&](void* to, ptx::Barrier& full) { load(to, box_at(row, k_), full); });
    }
    for_each_stage([&](unsigned char* to, ptx::Barrier& full) {
#pragma unroll 1
      for (int row = 0; row < params_.plan.block_m; row += slab_rows, to += slab_bytes) {
        load(to, box_at(k_ + slice_row_, min(tile_row_ + row, edge_row)), full);
      }
    });
  }

  /// Returns how many bytes all the slices of the current tile bring to each stage.
  [[nodiscard]] __device__ int tile_bytes() const {
    const Operand& own = operand();
    if (own.k_is_row) return params_.plan.block_m * swizzle_row_bytes;
    const int rows_before_edge = own.edge_row - min(tile_row_, own.edge_row);
    const int whole = min(rows_before_edge / own.slice, own.slices);
    return (whole * own.slice_rows + (own.slices - whole) * own.edge_rows) * swizzle_row_bytes;
  }

  /// Waits for an empty stage for each K tile, and has `fill` load this block's slice of it.
  template <typename Fill>
  __device__ void for_each_stage(const Fill& fill) {
    unsigned char* slice = shared_.storage() + operand().offset + slice_row_ * swizzle_row_bytes;
#pragma unroll 1
    for (int left = work_.k_tiles; left > 0; --left, k_ += k_step_) {
      fill(slice + state_.stage * params_.geometry.stage_bytes,
           shared_.pipeline.producer_acquire(state_, bytes_, scope));
      state_.advance(params_.geometry.stages);
    }
  }

  Shared& shared_;
  const Params<T>& params_;
  int side_;
  Work work_;
  unsigned slice_row_;  // Where this block's slice starts in the operand's part of a stage.
  unsigned receivers_;
  unsigned tile_row_;  // The operand's first row in the current tile.
  int bytes_;          // What the operand's slices bring to each of that tile's stages.
  unsigned k_;
  int k_step_ = block_k;
  PipelineState state_;
};

}  // namespace ladder::tile_scheduling
