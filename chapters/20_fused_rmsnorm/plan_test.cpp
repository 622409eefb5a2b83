#include "plan.hpp"

#include <gtest/gtest.h>

#include <climits>
#include <vector>

namespace ladder::fused_rmsnorm {
namespace {

/// Counts how often each column is covered by the first `pieces` pieces of a row.
template <bool aligned>
std::vector<int> visits(int pieces) {
  std::vector<int> counts(std::size_t{1} * pieces * piece_size);
  for (int piece = 0; piece < pieces; ++piece) {
    for (int i = 0; i < piece_size; ++i) {
      const unsigned col = piece_column<aligned>(piece) + i * piece_step<aligned>;
      ++counts.at(col);
      // Chapter 21 finds the amax of each 128 columns within one half-warp.
      EXPECT_EQ(col / (half_warp * piece_size), piece / half_warp);
    }
  }
  return counts;
}

TEST(NormPlan, ThePiecesCoverEachColumnOnce) {
  const std::vector<int> once(std::size_t{48} * piece_size, 1);
  EXPECT_EQ(visits<true>(48), once);
  EXPECT_EQ(visits<false>(48), once);
}

TEST(NormPlan, EveryPlanHoldsItsRowOrIsTheLargest) {
  for (int cols = 1; cols < 40000; cols += 7) {
    for (const Plan& plan : plans(cols)) {
      const int threads = threads_for_row(plan, cols);
      ASSERT_TRUE(threads == half_warp || threads % warp_size == 0);
      ASSERT_TRUE(threads * plan.pieces * piece_size >= cols ||
                  (plan.pieces == max_pieces && threads == max_threads));
    }
  }
  EXPECT_EQ(threads_for_row(choose(INT_MAX), INT_MAX), max_threads);
}

}  // namespace
}  // namespace ladder::fused_rmsnorm
