/// @file
/// Chapter 23's prefetch. It takes a block most of a microsecond to work out its first tile and to
/// start loading it, and memory would be idle all that time. So the consumers, which have nothing
/// else to do yet, bring the first K tiles into L2, as in chapter 14. Here they do not even wait to
/// learn their own tile: the whole grid shares out the lines that its first wave will need.
#pragma once

#include <algorithm>

#include "common/core/gemm.hpp"
#include "common/ptx/global.cuh"
#include "common/ptx/warpgroup.cuh"
#include "common/tile/divisor.hpp"
#include "plan.hpp"

namespace ladder::tile_scheduling {

/// A Prefetch names the first few cache lines of each split's part of some rows.
template <typename T>
class Prefetch {
 public:
  /// `a` and `b` are the rows that the first wave reads, and each split has `split_cols` of K.
  Prefetch(const Matrix<const T>& a, const Matrix<const T>& b, int splits, int split_cols)
      : operands_{a, b}, splits_(splits), by_splits_(splits), split_cols_(split_cols) {
    const std::int64_t k_tile_bytes = (std::int64_t{a.rows} + b.rows) * splits * swizzle_row_bytes;
    while (log2_lines_ < max_log2_lines && k_tile_bytes << (log2_lines_ + 1) <= most_bytes) {
      ++log2_lines_;
    }
  }

  /// Prefetches at most one line of each operand. `warp` counts among the consumers' warps.
  __device__ void run(int warp) const {
    const int index = (warp * gridDim.x + blockIdx.x) * warp_size + threadIdx.x % warp_size;
    const int piece = index >> log2_lines_;
    const int row = piece / by_splits_;
    const unsigned split = piece - row * splits_;
    const unsigned col = split * split_cols_ + (index - (piece << log2_lines_)) * block_k;
    for (const Matrix<const T>& operand : operands_) {
      if (row < operand.rows && col < unsigned(operand.cols)) {
        ptx::prefetch_global_l2(&operand(row, col));
      }
    }
  }

 private:
  /// Memory delivers this much in about a microsecond. Any more holds up the first TMA loads.
  static constexpr int most_bytes = 3 << 20;
  static constexpr int max_log2_lines = 3;

  Matrix<const T> operands_[2];
  int splits_;
  Divisor by_splits_;
  int split_cols_;
  int log2_lines_ = 0;
};

/// Returns the prefetch of the rows that the first wave reads. It leaves out a B that is K×N.
template <typename T>
Prefetch<T> prefetch_for(const Plan& plan, const Schedule& schedule, const AnyGemm<T>& args) {
  // The first wave takes `outer` columns of tiles, from as many groups as it needs for that.
  const std::int64_t outer_tiles = schedule.a_is_inner ? schedule.clusters_n : schedule.clusters_m;
  const std::int64_t outer = ceil_div(schedule.clusters, schedule.group);
  const std::int64_t inner = (outer + outer_tiles - 1) / outer_tiles * schedule.group;
  const auto first_rows = [](Matrix<const T> operand, std::int64_t rows) {
    operand.rows = static_cast<int>(std::min<std::int64_t>(operand.rows, rows));
    return operand;
  };
  const std::int64_t a_rows = (schedule.a_is_inner ? inner : outer) * plan.cluster_m * plan.block_m;
  const std::int64_t b_rows = (schedule.a_is_inner ? outer : inner) * plan.cluster_n * plan.block_n;
  return {first_rows(plan.swap_ab ? args.b : args.a, args.b_is_kn ? 0 : a_rows),
          first_rows(plan.swap_ab ? args.a : args.b, b_rows), plan.splits,
          plan.splits == 1 ? 0 : ceil_div(ceil_div(args.a.cols, block_k), plan.splits) * block_k};
}

}  // namespace ladder::tile_scheduling
