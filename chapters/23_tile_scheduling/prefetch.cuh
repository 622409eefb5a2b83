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

/// A Prefetch names the first few K tiles of each split, in the rows that the first wave reads.
template <typename T>
class Prefetch {
 public:
  /// Each split has `split_k_tiles` K tiles.
  Prefetch(const Plan& plan, const Schedule& schedule, const AnyGemm<T>& args, int split_k_tiles)
      : mma_a_(plan.swap_ab ? args.b : args.a),
        mma_b_(plan.swap_ab ? args.a : args.b),
        k_is_row_(args.b_is_kn),
        splits_(plan.splits),
        by_splits_(plan.splits),
        split_k_(static_cast<unsigned>(split_k_tiles) * block_k) {
    // The first wave takes `outer` columns of tiles, from as many groups as it needs for that.
    const bool a_inner = schedule.a_is_inner;
    const std::int64_t outer_tiles = a_inner ? schedule.clusters_n : schedule.clusters_m;
    const std::int64_t outer = ceil_div(schedule.clusters, schedule.group);
    const std::int64_t inner = (outer + outer_tiles - 1) / outer_tiles * schedule.group;
    const auto limit = [](int& rows, std::int64_t most) {
      rows = static_cast<int>(std::min<std::int64_t>(rows, most));
    };
    int& a_rows = k_is_row_ ? mma_a_.cols : mma_a_.rows;
    limit(a_rows, (a_inner ? inner : outer) * plan.cluster_m * plan.block_m);
    limit(mma_b_.rows, (a_inner ? outer : inner) * plan.cluster_n * plan.block_n);

    const std::int64_t bytes = (std::int64_t{a_rows} + mma_b_.rows) * splits_ * swizzle_row_bytes;
    while (log2_lines_ < max_log2_lines && bytes << (log2_lines_ + 1) <= most_bytes) ++log2_lines_;
  }

  /// Prefetches at most one line of each operand. `warp` counts among the consumers' warps.
  __device__ void run(int warp) const {
    const int index = (warp * gridDim.x + blockIdx.x) * warp_size + threadIdx.x % warp_size;
    const int piece = index >> log2_lines_;
    const unsigned row = piece / by_splits_;
    const unsigned split = piece - row * splits_;
    const unsigned k = split * split_k_ + (index - (piece << log2_lines_)) * block_k;
    // In a B that is K×N, 64 rows' lines of a K tile are the same square of elements, transposed.
    const unsigned in_square = row % block_k;
    fetch(mma_a_, k_is_row_ ? k + in_square : row, k_is_row_ ? row - in_square : k);
    fetch(mma_b_, row, k);
  }

 private:
  /// Memory delivers this much in about a microsecond. Any more holds up the first TMA loads.
  static constexpr int most_bytes = 3 << 20;
  static constexpr int max_log2_lines = 3;

  static __device__ void fetch(const Matrix<const T>& operand, unsigned row, unsigned col) {
    if (row < unsigned(operand.rows) && col < unsigned(operand.cols)) {
      ptx::prefetch_global_l2(&operand(row, col));
    }
  }

  Matrix<const T> mma_a_;
  Matrix<const T> mma_b_;
  bool k_is_row_;  // Whether `mma_a_` is a B that is K×N.
  int splits_;
  Divisor by_splits_;
  unsigned split_k_;
  int log2_lines_ = 0;
};

}  // namespace ladder::tile_scheduling
