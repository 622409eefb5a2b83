/// @file
/// Chapter 25's consumers, which have a mainloop for each width of a tile.
#pragma once

#include "common/tile/descriptor.hpp"
#include "shared.cuh"

namespace ladder::grouped_gemm::wgmma {

/// A consumer's accumulator holds a part of Cᵀ: two slabs of C's columns, by the tile's tokens.
template <typename Args>
struct Accumulator {
  ptx::WgmmaAccumulator<widest<Args>> slab[slabs];
};

/// Returns the first `width` columns of a slab's accumulator.
template <int width, int fragments>
__device__ ptx::WgmmaAccumulator<width>& first_columns(float (&acc)[fragments][4]) {
  return reinterpret_cast<ptx::WgmmaAccumulator<width>&>(acc);
}

/// Returns the low half of a matrix descriptor, behind a shuffle. As in chapter 17, the compiler
/// then keeps it in a uniform register, where wgmma reads it.
__device__ inline std::uint32_t uniform_descriptor(std::uint32_t address) {
  return __shfl_sync(all_lanes, static_cast<std::uint32_t>(matrix_descriptor(address)), 0);
}

/// A Consumer is a warpgroup's place in the pipeline, and its mainloops.
template <typename Args>
class Consumer {
 public:
  __device__ Consumer(Shared<Args>& shared, const Params<Args>& params, int index)
      : shared_(shared), params_(params) {
    const std::uint32_t stage = ptx::cvta_to_shared(shared.stage(params, 0));
    for (int slab = 0; slab < slabs; ++slab) {
      slab_[slab] = __shfl_sync(all_lanes, params.slab_of(index, slab), 0);
      weights_[slab] = uniform_descriptor(stage + slab_[slab] * slab_bytes);
    }
    tokens_ = uniform_descriptor(stage + params.consumers * slabs * slab_bytes);
  }

  /// Multiplies the next tile, of `rows` tokens. It keeps the tile's last stage, for the epilogue to
  /// use, until `release` is called.
  ///
  /// The width is a part of wgmma's name, so each width has its own mainloop. A binary search, from
  /// `least` to `most`, finds the narrowest that holds the tokens.
  template <int least = width_step, int most = widest<Args>>
  __device__ __forceinline__ void multiply(Accumulator<Args>& acc, int rows) {
    if constexpr (least < most) {
      constexpr int middle = (least + most) / 2 / width_step * width_step;
      rows <= middle ? multiply<least, middle>(acc, rows)
                     : multiply<middle + width_step, most>(acc, rows);
    } else if constexpr (is_scaled<Args>) {
      mainloop_fp8<most>(acc);
    } else {
      mainloop<most>(acc);
    }
  }

  /// Returns the stage that was multiplied last.
  [[nodiscard]] __device__ unsigned char* last_stage() const {
    return shared_.stage(params_, last_stage_);
  }

  /// Hands that stage back to the producers.
  __device__ void release() { shared_.pipeline.consumer_release({last_stage_}); }

 private:
  using T = std::remove_cvref_t<decltype(*Args::a.data)>;

  /// Starts the wgmmas of one slab in the current stage.
  template <int width>
  __device__ __forceinline__ void start(ptx::WgmmaAccumulator<width>& acc, int slab, bool accumulate) const {
    constexpr std::uint64_t high = matrix_descriptor(0) >> 32 << 32;
    const std::uint64_t weights = high | (weights_[slab] + offset_);
    const std::uint64_t tokens = high | (tokens_ + offset_);
#pragma unroll
    for (int bytes = 0; bytes < swizzle_row_bytes; bytes += ptx::wgmma_k_bytes) {
      ptx::wgmma_mma_async<T, width>(acc, advance_descriptor(weights, bytes),
                                     advance_descriptor(tokens, bytes), accumulate || bytes > 0);
    }
  }

  __device__ void advance() {
    last_stage_ = state_.stage;
    state_.advance(params_.stages);
    offset_ = unsigned(state_.stage * params_.stage_bytes) / vector_bytes;
  }

  /// The mainloop in 16 bits is chapter 12's: one K tile's wgmmas run while the next one's start.
  template <int width>
  __device__ __forceinline__ void mainloop(Accumulator<Args>& acc) {
    __builtin_assume(params_.k_tiles > 0);
#pragma unroll 1
    for (int k_tile = 0; k_tile < params_.k_tiles; ++k_tile, advance()) {
      shared_.pipeline.consumer_wait(state_);
      ptx::wgmma_fence();
      start<width>(first_columns<width>(acc.slab[0]), 0, k_tile > 0);
      start<width>(first_columns<width>(acc.slab[1]), 1, k_tile > 0);
      ptx::wgmma_commit_group();
      ptx::wgmma_wait_group<1>();
      if (k_tile > 0) release();
    }
#pragma unroll
    for (auto& slab : acc.slab) ptx::wgmma_wait_group<0>(first_columns<width>(slab));
  }

  /// The mainloop in FP8 is chapter 17's, a slab at a time: while one consumer promotes a partial
  /// accumulator, the tensor cores multiply for the other.
  template <int width>
  __device__ __forceinline__ void mainloop_fp8(Accumulator<Args>& acc) {
    constexpr int fragments = width / fragment_cols;
#pragma unroll
    for (int i = 0; i < slabs * 4 * fragments; ++i) acc.slab[i % slabs][i / slabs / 4][i / slabs % 4] = 0;
    ptx::WgmmaAccumulator<width> partial;
    bool landed = false;
    __builtin_assume(params_.k_tiles > 0);
#pragma unroll 1
    for (int left = params_.k_tiles; left > 0; --left) {
      if (!landed) shared_.pipeline.consumer_wait(state_);
      const StageScales& scales = shared_.scales[state_.stage];
      Vector<float> scale[ceil_div(fragments, 2)];
#pragma unroll
      for (int slab = 0; slab < slabs; ++slab) {
        ptx::wgmma_fence();
        start<width>(partial, slab, false);
        ptx::wgmma_commit_group();
        __syncwarp();  // This keeps the compiler from moving the loads in between the wgmmas.
#ifdef X_ONCE
        if (slab == 0)
#endif
        read_scales(scale, scales, slab);
        if (slab == slabs - 1) {
          advance();
          landed = ptx::mbarrier_test_parity(shared_.pipeline.full[state_.stage], state_.phase);
          __syncwarp();
        }
        ptx::wgmma_wait_group<0>(partial);
        if (slab == slabs - 1 && left > 1) release();
#pragma unroll
        for (int j = 0; j < fragments; ++j) {
          for (int e = 0; e < 4; ++e) acc.slab[slab][j][e] += partial[j][e] * scale[j / 2][j % 2 * 2 + e % 2];
        }
      }
    }
  }

  /// Reads the scales of this thread's tokens, and multiplies each by the slab's.
  template <int count>
  __device__ void read_scales(Vector<float> (&scale)[count], const StageScales& scales,
                              int slab) const {
    const float of_slab = scales.weights[slab_[slab]];
#pragma unroll
    for (int v = 0; v < count; ++v) {
      scale[v] = load_vector(&scales.tokens[16 * v + first_scale_]);
      for (float& of_token : scale[v].element) of_token *= of_slab;
    }
  }

  Shared<Args>& shared_;
  const Params<Args>& params_;
  int slab_[slabs];               // Which of a stage's slabs are this consumer's.
  std::uint32_t weights_[slabs];  // The low halves of the operands' descriptors in stage 0,
  std::uint32_t tokens_;
  std::uint32_t offset_ = 0;  // and how far the current stage is from there.
  int first_scale_ = ptx::keep_value(threadIdx.x % 4 * 4);
  PipelineState state_;
  int last_stage_ = 0;
};

}  // namespace ladder::grouped_gemm::wgmma
