/// @file
/// Chapter 25's consumer for FP8, which does not swap A and B.
///
/// A thread holds two rows of an accumulator, but a quarter of its columns. With the tokens along
/// the columns it would read 32 of their scales for every K tile, from a shared memory that wgmma
/// already keeps busy. With the tokens along the rows it reads two for each slab.
#pragma once

#include "common/tile/store_rows.cuh"
#include "stages.cuh"

namespace ladder::grouped_gemm::wgmma {

/// A ScaledConsumer multiplies one or two slabs of tokens by its 128 rows of weights.
class ScaledConsumer : public StageReader<GroupedScaledGemm> {
 public:
  using StageReader::StageReader;

  __device__ __forceinline__ void multiply(const Tile& tile) {
    tile.size <= slab_rows ? mainloop<1>() : mainloop<2>();
  }

  /// Each warp stores its own rows, as in chapter 14, through its quarter of the staging memory.
  __device__ __forceinline__ void store(const Tile& tile) const {
    const int warp = ptx::warp_index() % ptx::warpgroup_warps;
    unsigned char* scratch = staging() + warp * (slabs * slab_bytes / ptx::warpgroup_warps);
#pragma unroll
    for (int slab = 0; slab < slabs; ++slab) {
      const Matrix<bf16> c = own_part(tile).from(slab * slab_rows + warp * fragment_rows, 0);
      if (c.rows <= 0) break;
      if (params_.gated()) {
        Half gated;
        params_.gate.apply(gated, acc_[slab]);
        store_rows<slab_rows>(c, gated, scratch);
      } else {
        const auto& [left, right] = reinterpret_cast<const Half(&)[2]>(acc_[slab]);
        store_rows<slab_rows>(c, left, scratch);
        __syncwarp();  // The right half overwrites the staged rows.
        store_rows<slab_rows>(c.from(0, slab_rows), right, scratch);
      }
      __syncwarp();
    }
  }

 private:
  using Accumulator = ptx::WgmmaAccumulator<consumer_rows>;
  using Half = ptx::WgmmaAccumulator<slab_rows>;
  static constexpr int fragments = consumer_rows / fragment_cols;

  /// The mainloop is chapter 17's, a slab of tokens at a time: while one consumer promotes a
  /// partial accumulator, the tensor cores multiply for the other.
  template <int token_slabs>
  __device__ __forceinline__ void mainloop() {
#pragma unroll
    for (int i = 0; i < slabs * fragments * 4; ++i)
      acc_[i % slabs][i / slabs / 4][i / slabs % 4] = 0;
    Accumulator partial;
    bool landed = false;
    __builtin_assume(params_.k_tiles > 0);
#pragma unroll 1
    for (int left = params_.k_tiles; left > 0; --left) {
      if (!landed) shared_.pipeline.consumer_wait(state_);
      const StageScales& scales = shared_.scales[state_.stage];
#pragma unroll
      for (int slab = 0; slab < token_slabs; ++slab) {
        const bool last = slab == token_slabs - 1;
        ptx::wgmma_fence();
        start_k_tile<e4m3, consumer_rows>(partial, tokens(slab), weights(0), false);
        ptx::wgmma_commit_group();
        __syncwarp();  // This keeps the compiler from moving the loads in between the wgmmas.
        const Scale scale(scales, consumer_, slab * slab_rows + row_);
        if (last) {
          advance();
          landed = ptx::mbarrier_test_parity(shared_.pipeline.full[state_.stage], state_.phase);
          __syncwarp();  // All lanes have read their scales, so the stage may be released.
        }
        ptx::wgmma_wait_group<0>(partial);
        if (last && left > 1) release();
        scale.promote(acc_[slab], partial);
      }
    }
  }

  /// A Scale is the four products of a thread's two tokens' scales and its two slabs of weights'.
  struct Scale {
    __device__ Scale(const StageScales& scales, int consumer, int row) {
      for (int slab = 0; slab < slabs; ++slab) {
        of[slab][0] = scales.weights[consumer][slab] * scales.tokens[row];
        of[slab][1] = scales.weights[consumer][slab] * scales.tokens[row + fragment_rows / 2];
      }
    }

    __device__ void promote(Accumulator& acc, const Accumulator& partial) const {
#pragma unroll
      for (int j = 0; j < fragments; ++j) {
        for (int e = 0; e < 4; ++e) acc[j][e] += partial[j][e] * of[j * slabs / fragments][e / 2];
      }
    }

    float of[slabs][2];
  };

  /// The first of this thread's two rows in a slab.
  int row_ = ptx::keep_value(threadIdx.x % ptx::warpgroup_size / warp_size * fragment_rows +
                             fragment_position(threadIdx.x % warp_size, 0).row);
  Accumulator acc_[slabs];
};

}  // namespace ladder::grouped_gemm::wgmma
