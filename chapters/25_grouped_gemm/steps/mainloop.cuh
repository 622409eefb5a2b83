/// @file
/// What all of chapter 25's steps do within one tile: chapter 12's pipeline, and a plain epilogue.
/// The steps differ in how they find their tiles, and in which operand has the tokens.
#pragma once

#include "../scheduler.cuh"
#include "common/core/launch.cuh"
#include "common/ptx/tma_3d.cuh"
#include "common/tile/pipeline.cuh"
#include "common/tile/store_fragments.cuh"
#include "common/tile/tensor_map.hpp"
#include "common/tile/tile_order.hpp"
#include "common/tile/wgmma_tile.cuh"
#include "steps.hpp"

namespace ladder::grouped_gemm::steps {

constexpr int block_m = 128;  ///< The most rows of A, or tokens, in a tile.
constexpr int block_n = 128;  ///< The rows of an expert's weights in a tile.
constexpr int block_k = swizzle_cols;
constexpr int stages = 6;

/// A block is two consumer warpgroups, followed by one producer warp.
constexpr int consumers = 2;
constexpr int consumer_warps = consumers * ptx::warpgroup_warps;
constexpr int warps = consumer_warps + 1;
constexpr int threads = warps * warp_size;

/// A Problem is a grouped product, as the kernels take it.
struct Problem {
  CUtensorMap tokens;   ///< All of A, whatever its groups are.
  CUtensorMap weights;  ///< All the experts' matrices, in three dimensions.
  Matrix<const int> ends;
  Matrix<bf16> c;
  int box_rows;  ///< The rows of A that one TMA load brings.
  int k_tiles;   ///< The number of tiles along K.

  /// Returns the part of C that starts at the tile's corner, and has only the tile's rows.
  [[nodiscard]] __device__ Matrix<bf16> c_of(const Tile& tile) const {
    return {&c(tile.row, tile.col), tile.rows, c.cols - tile.col, c.stride};
  }

  /// Clears the rows past the last group. Every warp of the grid calls this.
  __device__ void clear_unused_rows() const {
    clear_rows_past_groups(ends, c, blockIdx.x * warps + threadIdx.x / warp_size,
                           gridDim.x * warps);
  }
};

/// Describes the product, and calls `start` with the Problem, unless the call is refused or needs
/// no kernel.
template <typename Start>
Status with_problem(const GroupedGemm<bf16>& args, const Context& context, int box_rows,
                    const Start& start) {
  if (args.gate != Gate::none) return Status::refused("the steps have no gate");
  if (const auto status = early_exit(args, context)) return *status;
  TensorMaps maps;
  const Problem problem{maps.describe(args.a, box_rows),
                        maps.describe(args.b, block_n, L2Promotion::bytes_256),
                        args.ends,
                        args.c,
                        box_rows,
                        ceil_div(args.a.cols, block_k)};
  return maps.status().ok() ? start(problem) : maps.status();
}

struct Stage {
  SwizzledTile<bf16, block_m> tokens;
  SwizzledTile<bf16, block_n> weights;
};

/// A Mainloop is the stages in shared memory, with the producer's and the consumers' loops along K.
class Mainloop {
 public:
  /// Sets up the pipeline. The whole block calls this.
  __device__ void init() {
    pipeline_.init(consumer_warps);
    __syncthreads();
  }

  // [load]
  /// The producer loads a tile's stages, with as many boxes of tokens as cover its rows. The last
  /// box may reach into the next group. Those rows are multiplied too, but are never stored.
  __device__ void load(PipelineState& state, const Problem& problem, const Tile& tile) {
    const int rows = ceil_div(tile.rows, problem.box_rows) * problem.box_rows;
    for (int i = 0; i < problem.k_tiles; ++i, state.advance(stages)) {
      Stage& stage = stage_[state.stage];
      const int k = i * block_k;
      ptx::Barrier& full = pipeline_.producer_acquire(state, (block_n + rows) * swizzle_row_bytes);
      ptx::cp_async_bulk_tensor_load(&stage.weights, problem.weights, tile.expert, {tile.col, k},
                                     full);
      for (int row = 0; row < rows; row += problem.box_rows) {
        ptx::cp_async_bulk_tensor_load(stage.tokens.elements[row], problem.tokens,
                                       {tile.row + row, k}, full);
      }
    }
  }
  // [load]

  /// A consumer calls `multiply` with each of a tile's stages, to start one group of wgmmas into
  /// `acc`. They have all finished when this returns.
  template <int count, typename Multiply>
  __device__ void mma(float (&acc)[count][4], PipelineState& state, int k_tiles,
                      const Multiply& multiply) {
    PipelineState previous;
#pragma unroll 1
    for (int i = 0; i < k_tiles; ++i, state.advance(stages)) {
      pipeline_.consumer_wait(state);
      multiply(stage_[state.stage]);
      ptx::wgmma_wait_group<1>();
      if (i > 0) pipeline_.consumer_release(previous);
      previous = state;
    }
    ptx::wgmma_wait_group<0>(acc);
    pipeline_.consumer_release(previous);
  }

 private:
  Stage stage_[stages];
  Pipeline<stages> pipeline_;
};

/// Rounds a warp's row of fragments, and writes its transpose to the top left of `c`: the
/// fragments' 16 rows are columns of C. What lies outside `c` is skipped.
template <int count>
__device__ void store_transposed(const Matrix<bf16>& c, const float (&acc)[count][4]) {
#pragma unroll
  for (int j = 0; j < count; ++j) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const Position at = fragment_position(threadIdx.x % warp_size, i);
      const int token = j * fragment_cols + at.col;
      if (c.contains(token, at.row)) c(token, at.row) = bf16(acc[j][i]);
    }
  }
}

}  // namespace ladder::grouped_gemm::steps
