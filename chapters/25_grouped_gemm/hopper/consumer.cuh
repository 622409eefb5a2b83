/// @file
/// Chapter 25's consumer for fp16 and bf16, which has a mainloop for each width of a tile.
#pragma once

#include "epilogue.cuh"
#include "stages.cuh"

namespace ladder::grouped_gemm::wgmma {

/// A SwappedConsumer multiplies its two slabs of weights by the tile's tokens, which are wgmma's B.
template <typename Args>
class SwappedConsumer : public StageReader<Args> {
 public:
  using StageReader<Args>::StageReader;

  /// The width is a part of wgmma's name, so each width has its own mainloop. A binary search, from
  /// `least` to `most`, finds the narrowest that holds the tokens.
  ///
  /// All of a group's tiles take the width of its largest. They read the same weights, and only
  /// if they keep pace does one find in L2 what another has loaded.
  template <int least = width_step, int most = widest<Args>>
  __device__ __forceinline__ void multiply(const Tile& tile) {
    if constexpr (least == most) {
      mainloop<most>();
    } else {
      constexpr int middle = (least + most) / 2 / width_step * width_step;
      tile.size <= middle ? multiply<least, middle>(tile)
                          : multiply<middle + width_step, most>(tile);
    }
  }

  __device__ __forceinline__ void store(const Tile& tile) const {
    const Matrix<T> c = this->own_part(tile);
    void* staging = this->staging();
    this->params_.gated() ? store_transposed<true>(c, acc_, this->params_, staging)
                          : store_transposed<false>(c, acc_, this->params_, staging);
  }

 private:
  using T = std::remove_cvref_t<decltype(*Args::a.data)>;

  /// The mainloop is chapter 12's: one K tile's wgmmas run while the next one's start. It uses the
  /// first `width` columns of the accumulator.
  template <int width>
  __device__ __forceinline__ void mainloop() {
    const auto narrow = [&](int slab) -> auto& {
      return reinterpret_cast<ptx::WgmmaAccumulator<width>&>(acc_[slab]);
    };
    __builtin_assume(this->params_.k_tiles > 0);
#pragma unroll 1
    for (int k_tile = 0; k_tile < this->params_.k_tiles; ++k_tile, this->advance()) {
      this->shared_.pipeline.consumer_wait(this->state_);
      ptx::wgmma_fence();
      start_k_tile<T, width>(narrow(0), this->weights(0), this->tokens(0), k_tile > 0);
      start_k_tile<T, width>(narrow(1), this->weights(1), this->tokens(0), k_tile > 0);
      ptx::wgmma_commit_group();
      ptx::wgmma_wait_group<1>();
      if (k_tile > 0) this->release();
    }
    ptx::wgmma_wait_group<0>(narrow(0));
    ptx::wgmma_wait_group<0>(narrow(1));
  }

  /// The accumulator holds a part of Cᵀ: two slabs of C's columns, by the tile's tokens.
  ptx::WgmmaAccumulator<widest<Args>> acc_[slabs] = {};
};

}  // namespace ladder::grouped_gemm::wgmma
