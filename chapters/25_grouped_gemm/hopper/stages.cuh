/// @file
/// What chapter 25's two kinds of consumer have in common: their walk through the pipeline.
#pragma once

#include "common/tile/descriptor.hpp"
#include "shared.cuh"

namespace ladder::grouped_gemm::wgmma {

/// Starts the four wgmmas that multiply a K tile, from the descriptors of wgmma's A and B.
template <typename T, int n>
__device__ void start_k_tile(ptx::WgmmaAccumulator<n>& acc, std::uint64_t a, std::uint64_t b,
                             bool accumulate) {
#pragma unroll
  for (int bytes = 0; bytes < swizzle_row_bytes; bytes += ptx::wgmma_k_bytes) {
    ptx::wgmma_mma_async<T, n>(acc, advance_descriptor(a, bytes), advance_descriptor(b, bytes),
                               accumulate || bytes > 0);
  }
}

/// A StageReader is a consumer warpgroup's place in the pipeline.
///
/// A consumer keeps each tile's last stage through the epilogue. Nobody else reads its weights
/// there, so their memory can stage C, and the block needs no buffers beside its stages.
template <typename Args>
class StageReader {
 public:
  __device__ StageReader(Shared<Args>& shared, const Params<Args>& params, int consumer)
      : shared_(shared),
        params_(params),
        consumer_(consumer),
        first_weights_(uniform_descriptor(consumer * slabs * slab_bytes)),
        first_tokens_(uniform_descriptor(params.consumers * slabs * slab_bytes)) {}

  /// Hands back the stage that the epilogue has used.
  __device__ void release_after_epilogue() {
    __syncwarp();
    release();
  }

 protected:
  /// These two return the descriptor of a slab of this consumer's weights, or of the tokens.
  [[nodiscard]] __device__ std::uint64_t weights(int slab) const {
    return descriptor(first_weights_, slab);
  }
  [[nodiscard]] __device__ std::uint64_t tokens(int slab) const {
    return descriptor(first_tokens_, slab);
  }

  __device__ void advance() {
    last_stage_ = state_.stage;
    state_.advance(params_.stages);
    offset_ = unsigned(state_.stage * params_.stage_bytes) / vector_bytes;
  }

  /// Hands the stage before the current one back to the producers.
  __device__ void release() { shared_.pipeline.consumer_release({last_stage_}); }

  /// Returns the memory of this consumer's weights in that stage, once all its warps' wgmmas have
  /// finished with them.
  [[nodiscard]] __device__ unsigned char* staging() const {
    ptx::bar_sync_warpgroup(consumer_);
    return shared_.stage(params_, last_stage_) + consumer_ * slabs * slab_bytes;
  }

  /// Returns this consumer's part of the tile in C, which ends at the tile's last row.
  [[nodiscard]] __device__ auto own_part(const Tile& tile) const {
    const int cols = params_.gated() ? consumer_rows / 2 : consumer_rows;
    auto c = params_.args.c.from(tile.row, tile.col).from(0, consumer_ * cols);
    c.rows = tile.rows;
    return c;
  }

  Shared<Args>& shared_;
  const Params<Args>& params_;
  int consumer_;
  PipelineState state_;

 private:
  /// Returns the low half of the descriptor of what lies `bytes` into stage 0. As in chapter 17,
  /// the shuffle makes the compiler keep it in a uniform register, where wgmma reads it.
  [[nodiscard]] __device__ std::uint32_t uniform_descriptor(int bytes) const {
    const std::uint32_t address = ptx::cvta_to_shared(shared_.stage(params_, 0) + bytes);
    return __shfl_sync(all_lanes, static_cast<std::uint32_t>(matrix_descriptor(address)), 0);
  }

  [[nodiscard]] __device__ std::uint64_t descriptor(std::uint32_t first, int slab) const {
    return matrix_descriptor(0) >> 32 << 32 | (first + offset_ + slab * slab_bytes / vector_bytes);
  }

  std::uint32_t first_weights_;
  std::uint32_t first_tokens_;
  std::uint32_t offset_ = 0;  // How far the current stage's descriptors are from stage 0's.
  int last_stage_ = 0;
};

}  // namespace ladder::grouped_gemm::wgmma
