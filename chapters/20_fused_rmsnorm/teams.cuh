/// @file
/// The team of threads that shares a row. Two types say the same things: one for any row, and one
/// for the commonest, which says them at compile time.
#pragma once

#include <bit>
#include <climits>

#include "common/core/launch.cuh"
#include "common/tile/reduce.cuh"
#include "piece.cuh"

namespace ladder::fused_rmsnorm {

/// A team of more than a warp has its block to itself. Smaller ones share a block.
template <int piece_count, bool vectors>
struct AnyTeam {
  static constexpr int pieces = piece_count;
  static constexpr bool aligned = vectors;
  static constexpr int threads_for_short_rows = 128;
  static constexpr int bound = max_threads;

  explicit AnyTeam(int cols)
      : threads(threads_for_row({pieces}, cols)),
        row_bits(std::countr_zero<unsigned>(threads > warp_size ? max_threads : threads)),
        rows(threads > warp_size ? 1 : threads_for_short_rows / threads),
        inverse_cols(1 / static_cast<float>(cols)) {}

  /// This thread's piece `p`. A team past the last row has none, but its warp's shuffles need it.
  template <typename T>
  [[nodiscard]] __device__ PiecePlace<aligned> place(const Matrix<T>& matrix, int p) const {
    const unsigned row = blockIdx.x * rows + (threadIdx.x >> row_bits);
    const unsigned col =
        piece_column<aligned>((threadIdx.x & ((1U << row_bits) - 1)) + p * threads);
    const unsigned cols = row < static_cast<unsigned>(matrix.rows) ? matrix.cols : 0;
    return {row, col, static_cast<int>(cols - col)};
  }

  [[nodiscard]] __device__ float sum(float value) const {
    if (threads > warp_size) return block_reduce_sum(value);
    return threads == warp_size ? warp_reduce_sum<warp_size>(value)
                                : warp_reduce_sum<group_lanes>(value);
  }

  int threads;
  int row_bits;  // The bits of a thread's index that count within its team.
  int rows;      // In a block.
  float inverse_cols;
};

/// For aligned rows that fill a block exactly. With few rows every instruction shows in the time,
/// and these need no guards.
template <int thread_count>
struct ExactTeam {
  static constexpr int pieces = 2;
  static constexpr bool aligned = true;
  static constexpr int threads = thread_count;
  static constexpr int bound = threads;
  static constexpr int rows = 1;
  static constexpr int cols = threads * pieces * piece_size;
  static constexpr float inverse_cols = 1.0F / cols;

  template <typename T>
  [[nodiscard]] __device__ PiecePlace<aligned> place(const Matrix<T>& /*matrix*/, int p) const {
    return {blockIdx.x, (threadIdx.x + p * threads) * piece_size, INT_MAX};
  }

  /// With few warps, reading all their sums is quicker than five more shuffles.
  [[nodiscard]] __device__ float sum(float value) const {
    auto& of_warp = shared_memory<WarpSums>();
    value = warp_reduce_sum<warp_size>(value);
    if (threadIdx.x % warp_size == 0) of_warp[threadIdx.x / warp_size] = value;
    __syncthreads();
    float total = 0;
    for (int w = 0; w < threads / warp_size; w += 2) total += of_warp[w] + of_warp[w + 1];
    return total;
  }
};

/// Calls `use` with the team for these arguments.
template <typename Args, typename Out, typename Use>
Status with_team(const Plan& plan, const Args& args, const Matrix<Out>& out, const Use& use) {
  if (!can_run(plan, out.cols)) {
    return Status::refused("a plan has 1, 2 or 4 pieces, and 4 if fewer do not hold the row");
  }
  const bool aligned = out.cols % piece_size == 0 && out.rows_aligned() &&
                       args.hidden.rows_aligned() && args.residual.rows_aligned() &&
                       args.new_residual.rows_aligned() &&
                       decltype(args.weight){args.weight.data}.rows_aligned();
  if (aligned && plan.pieces == 2) {
    if (out.cols == ExactTeam<128>::cols) return use(ExactTeam<128>{});
    if (out.cols == ExactTeam<256>::cols) return use(ExactTeam<256>{});
    if (out.cols == ExactTeam<512>::cols) return use(ExactTeam<512>{});
  }
  const auto any = [&]<int pieces>(std::integral_constant<int, pieces>) {
    return aligned ? use(AnyTeam<pieces, true>(out.cols)) : use(AnyTeam<pieces, false>(out.cols));
  };
  if (plan.pieces == 1) return any(std::integral_constant<int, 1>{});
  if (plan.pieces == 2) return any(std::integral_constant<int, 2>{});
  return any(std::integral_constant<int, max_pieces>{});
}

}  // namespace ladder::fused_rmsnorm
