/// @file
/// The loads of chapter 25's portable kernel, which fill its stages with `cp.async`.
///
/// The loader runs a few K tiles ahead of the arithmetic, and does not stop at a tile's end. It has
/// a scheduler of its own, so it is already reading the next expert's weights during an epilogue.
#pragma once

#include <type_traits>

#include "common/core/grouped.hpp"
#include "common/ptx/cp_async.cuh"
#include "common/ptx/global.cuh"
#include "common/tile/fragment.hpp"
#include "common/tile/swizzle.hpp"
#include "common/tile/warp_layout.hpp"
#include "scheduler.cuh"

namespace ladder::grouped_gemm::mma {

constexpr int block_m = 128;  // A tile has at most this many tokens, which are rows of A.
constexpr int block_n = 128;  // It has this many rows of weights. With a gate, half are up weights.
constexpr int row_step = 32;  // A tile's tokens are multiplied in multiples of this.
constexpr int warp_n = 32;
constexpr int threads = 256;

/// The threads copy a tile in rounds of this many rows, with one vector each in a round.
constexpr int round_rows = threads / swizzle_chunks;

/// A K tile is 128 bytes of each row. In FP8 those are the values that share a scale.
template <typename T>
constexpr int block_k = swizzle_row_bytes / sizeof(T);

template <typename T>
constexpr bool is_scaled = std::is_same_v<T, e4m3>;

/// Args is the arguments of the product whose A and B hold `T`.
template <typename T>
using Args = std::conditional_t<is_scaled<T>, GroupedScaledGemm, GroupedGemm<T>>;

template <typename T>
struct Stage {
  SwizzledTile<T, block_m> tokens;
  SwizzledTile<T, block_n> weights;
  float scales[block_m + 2];  ///< In FP8, each token's, then the gate weights' and the up weights'.
};

/// Returns how the portable kernel cuts a group into tiles.
__host__ __device__ constexpr TileShape tile_shape(Gate gate) {
  return {block_m, row_step, gate == Gate::none ? block_n : block_n / 2};
}

/// Returns the row of the weights that belongs in row `index` of a warp's 32, without a gate. The
/// MMA gives a lane two neighbouring columns of each of its four fragments. In this order, those
/// are eight neighbouring columns of C, which the lane can store as one vector.
__device__ constexpr int permuted_row(int index) {
  return index % fragment_cols / 2 * 8 + index / fragment_cols * 2 + index % 2;
}

/// A ThreadCopy is one thread's part of an operand's tile: a vector in each round. A row that the
/// matrix lacks is not copied, because whatever lies in its place gives only results that are not
/// stored. What lies past the end of K arrives as zeros.
template <typename T>
class ThreadCopy {
 public:
  using Target = SwizzledTile<T, block_m>;

  /// Returns where this thread's first vector lies in a tile.
  __device__ static Position position() { return vector_position<T>(threadIdx.x, block_k<T>); }

  /// Takes every `step`th row of `matrix` from row `first` on, one for each round.
  __device__ void reset(const Matrix<const T>& matrix, int first, int step) {
    const Matrix<const T> own = matrix.from(first, position().col);
    rest_ = {own.data, min(ceil_div(max(own.rows, 0), step), rounds), own.cols, own.stride * step};
  }

  /// Copies the next K tile's vectors through registers if they are unaligned, or if K ends in
  /// them. `start` then leaves them out.
  __device__ void copy_if_irregular(Target& tile) {
    const bool regular = rest_.rows_aligned() && (rest_.cols >= vector_size<T> || rest_.cols <= 0);
    async_rounds_ = regular ? rest_.rows : 0;
#pragma unroll 1
    for (int i = async_rounds_; i < rest_.rows; ++i) {
      // The thread waits for each of these loads, so it has the next K tile's brought into L2.
      if (rest_.cols > block_k<T>) ptx::prefetch_global_l2(&rest_(i, block_k<T>));
      store_vector(target(tile, i), load_vector(rest_, i, 0));
    }
  }

  /// Starts the copies of the next K tile, and moves on to the one after.
  __device__ void start(Target& tile) {
#pragma unroll
    for (int i = 0; i < rounds; ++i) {
      if (i < async_rounds_) ptx::cp_async_or_zeros(target(tile, i), &rest_(i, 0), rest_.cols > 0);
    }
    rest_ = rest_.from(0, block_k<T>);
  }

 private:
  static constexpr int rounds = block_m / round_rows;

  __device__ static T* target(Target& tile, int round) {
    return tile.chunk(position().row, position().col) + round * round_rows * block_k<T>;
  }

  Matrix<const T> rest_;  // It starts at the thread's next vector, and has a row for each round.
  int async_rounds_ = 0;
};

/// A Loader copies the K tiles of all the block's tiles in turn. Every thread of the block calls
/// `prepare`, and then for each K tile `copy_weights`, `copy_tokens` and `commit`.
template <typename T>
class Loader {
 public:
  __device__ explicit Loader(const Args<T>& args)
      : args_(args), scheduler_(args.ends, args.c.rows, args.c.cols, tile_shape(args.gate)) {}

  /// Does all the work that needs a branch, for the K tile that goes into `stage`. It returns how
  /// many K tiles may be copied before the next call, which is usually all that the tile has left.
  __device__ int prepare(Stage<T>& stage) {
    if (k_tiles_left_ == 0) move_to_next_tile();
    weights_.copy_if_irregular(stage.weights);
    tokens_.copy_if_irregular(stage.tokens);
    const bool regular =
        args_.a.rows_aligned() && args_.b.rows_aligned() && args_.a.cols % vector_size<T> == 0;
    return regular ? k_tiles_left_ : 1;
  }

  __device__ void copy_weights(Stage<T>& stage) { weights_.start(stage.weights); }

  __device__ void copy_tokens(Stage<T>& stage) {
    tokens_.start(stage.tokens);
    if (is_scaled<T> && scale_ != nullptr) {
      ptx::cp_async_float(&stage.scales[threadIdx.x], scale_);
      scale_ += scale_step_;
    }
  }

  /// Commits the stage's copies as one group, which is empty once the tiles have run out.
  __device__ void commit() {
    ptx::cp_async_commit_group();
    --k_tiles_left_;
  }

 private:
  __device__ void move_to_next_tile() {
    const Tile tile = scheduler_.find(next_tile_);
    next_tile_ += gridDim.x;
    k_tiles_left_ = ceil_div(args_.a.cols, block_k<T>);

    const int row = ThreadCopy<T>::position().row;
    Matrix<const T> tokens = args_.a.from(tile.row, 0);
    tokens.rows = tile.rows;
    tokens_.reset(tokens, row, round_rows);

    // A round copies one warp's weights. With a gate, those are 16 gate rows and their 16 up rows.
    static_assert(round_rows == warp_n);
    const bool gated = args_.gate != Gate::none;
    const int step = gated ? warp_n / 2 : warp_n;
    Matrix<const T> weights = args_.b[tile.expert].from(row < step ? 0 : args_.c.cols, 0);
    weights.rows = tile.rows > 0 ? args_.c.cols : 0;
    weights_.reset(weights.from(tile.col, 0), gated ? row % step : permuted_row(row), step);

    if constexpr (is_scaled<T>) find_scale(tile);
  }

  /// Finds the scale, if any, that this thread copies for the tile's first K tile.
  __device__ void find_scale(const Tile& tile) {
    const int index = threadIdx.x;
    scale_ = nullptr;
    if (index < tile.rows) {
      scale_ = &args_.a_scale(tile.row + index, 0);
      scale_step_ = args_.a_scale.k_step();
    } else if (tile.rows > 0 && (index == block_m || index == block_m + 1)) {
      const bool up = args_.gate != Gate::none && index > block_m;
      scale_ = &args_.b_scale[tile.expert]((tile.col + (up ? args_.c.cols : 0)) / scale_block, 0);
      scale_step_ = 1;
    }
  }

  const Args<T>& args_;
  GroupScheduler scheduler_;
  unsigned next_tile_ = blockIdx.x;
  int k_tiles_left_ = 0;
  ThreadCopy<T> tokens_;
  ThreadCopy<T> weights_;
  const float* scale_ = nullptr;
  std::int64_t scale_step_ = 0;
};

}  // namespace ladder::grouped_gemm::mma
