/// @file
/// The thread group: the threads that share a row. `DynamicGroup` takes any row, and works out its
/// size at run time. `StaticGroup` takes the commonest hidden sizes, and knows it at compile time.
/// Both have the same members, so that `normalize_row` works with either.
#pragma once

#include <bit>
#include <climits>

#include "common/core/launch.cuh"
#include "common/tile/reduce.cuh"
#include "piece.cuh"

namespace ladder::fused_rmsnorm {

/// A thread group for a row of any length. A group of more than one warp has its block to itself,
/// and smaller groups share a block of `threads_for_short_rows` threads.
template <int piece_count, bool is_aligned>
struct DynamicGroup {
  static constexpr int pieces = piece_count;
  static constexpr bool aligned = is_aligned;
  static constexpr int threads_for_short_rows = 128;
  static constexpr int launch_bound = max_threads;

  explicit DynamicGroup(int cols)
      : threads(threads_for_row({pieces}, cols)),
        rank_bits(std::countr_zero<unsigned>(threads > warp_size ? max_threads : threads)),
        rows(threads > warp_size ? 1 : threads_for_short_rows / threads),
        inverse_cols(1 / static_cast<float>(cols)) {}

  /// Returns the position of this thread's piece `p`. In a group past the last row every piece is
  /// out of bounds. Its threads still run, because their warp's shuffles need them.
  template <typename T>
  [[nodiscard]] __device__ PiecePlace<aligned> place(const Matrix<T>& matrix, int p) const {
    const unsigned row = blockIdx.x * rows + (threadIdx.x >> rank_bits);
    const unsigned col =
        piece_column<aligned>((threadIdx.x & ((1U << rank_bits) - 1)) + p * threads);
    const unsigned cols = row < static_cast<unsigned>(matrix.rows) ? matrix.cols : 0;
    return {row, col, static_cast<int>(cols - col)};
  }

  /// Returns the sum of `value` over the group, to each of its threads.
  [[nodiscard]] __device__ float reduce_sum(float value) const {
    if (threads > warp_size) return block_reduce_sum(value);
    return threads == warp_size ? warp_reduce_sum<warp_size>(value)
                                : warp_reduce_sum<half_warp>(value);
  }

  int threads;    // The threads in the group.
  int rank_bits;  // The low bits of threadIdx.x that give a thread's rank in its group.
  int rows;       // The rows in each block, one for each group.
  float inverse_cols;
};

/// A thread group for aligned rows that fill a block exactly, so that no access needs a guard. That
/// matters with few rows, where every instruction shows in the time.
template <int thread_count>
struct StaticGroup {
  static constexpr int pieces = 2;
  static constexpr bool aligned = true;
  static constexpr int threads = thread_count;
  static constexpr int launch_bound = threads;
  static constexpr int rows = 1;
  static constexpr int cols = threads * pieces * piece_size;
  static constexpr float inverse_cols = 1.0F / cols;

  template <typename T>
  [[nodiscard]] __device__ PiecePlace<aligned> place(const Matrix<T>& /*matrix*/, int p) const {
    return {blockIdx.x, (threadIdx.x + p * threads) * piece_size, INT_MAX};
  }

  /// Returns the sum of `value` over the block. With so few warps, reading every warp's sum from
  /// shared memory is quicker than the five further shuffles of `block_reduce_sum`.
  [[nodiscard]] __device__ float reduce_sum(float value) const {
    auto& of_warp = shared_memory<WarpSums>();
    value = warp_reduce_sum<warp_size>(value);
    if (threadIdx.x % warp_size == 0) of_warp[threadIdx.x / warp_size] = value;
    __syncthreads();
    float total = 0;
    for (int w = 0; w < threads / warp_size; w += 2) total += of_warp[w] + of_warp[w + 1];
    return total;
  }
};

/// Calls `use` with the thread group that suits the plan, the row's length and the alignment.
template <typename Args, typename Out, typename Use>
Status with_group(const Plan& plan, const Args& args, const Matrix<Out>& out, const Use& use) {
  if (!can_run(plan, out.cols)) {
    return Status::refused("a plan has 1, 2 or 4 pieces, and 4 if fewer do not hold the row");
  }
  const bool aligned = out.cols % piece_size == 0 && out.rows_aligned() &&
                       args.hidden.rows_aligned() && args.residual.rows_aligned() &&
                       args.new_residual.rows_aligned() &&
                       decltype(args.weight){args.weight.data}.rows_aligned();
  if constexpr (sizeof(Out) < sizeof(float)) {  // Floats are too rare to compile more groups for.
    if (aligned && plan.pieces == 2) {
      if (out.cols == StaticGroup<128>::cols) return use(StaticGroup<128>{});
      if (out.cols == StaticGroup<256>::cols) return use(StaticGroup<256>{});
      if (out.cols == StaticGroup<512>::cols) return use(StaticGroup<512>{});
    }
  }
  const auto use_dynamic = [&]<int pieces>(std::integral_constant<int, pieces>) {
    return aligned ? use(DynamicGroup<pieces, true>(out.cols))
                   : use(DynamicGroup<pieces, false>(out.cols));
  };
  if (plan.pieces == 1) return use_dynamic(std::integral_constant<int, 1>{});
  if (plan.pieces == 2) return use_dynamic(std::integral_constant<int, 2>{});
  return use_dynamic(std::integral_constant<int, max_pieces>{});
}

}  // namespace ladder::fused_rmsnorm
