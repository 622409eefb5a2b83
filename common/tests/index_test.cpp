#include <gtest/gtest.h>

#include <climits>
#include <random>
#include <set>

#include "common/tile/descriptor.hpp"
#include "common/tile/fragment.hpp"
#include "common/tile/pipeline_state.hpp"
#include "common/tile/tile_order.hpp"
#include "common/tile/warp_layout.hpp"

namespace ladder {
namespace {

/// Whether `place(0)` to `place(count - 1)` are distinct and all inside `rows` × `cols`.
template <typename Place>
bool distinct_within(int rows, int cols, int count, const Place& place) {
  std::set<std::pair<int, int>> seen;
  for (int i = 0; i < count; ++i) {
    const Position at = place(i);
    if (at.row < 0 || at.row >= rows || at.col < 0 || at.col >= cols) return false;
    seen.insert({at.row, at.col});
  }
  return std::ssize(seen) == count;
}

TEST(TileOrder, EachOrderVisitsEachTileOnce) {
  std::mt19937 random(1);
  const auto up_to = [&](int most) { return int(random() % most) + 1; };
  for (int trial = 0; trial < 500; ++trial) {
    const TileScheduler order{up_to(40), up_to(40), up_to(20)};
    ASSERT_TRUE(
        distinct_within(order.rows, order.cols, order.count(), [&](int i) { return order[i]; }));

    const Matrix<float> c{nullptr, up_to(500), up_to(500)};
    const int count = static_cast<int>(tile_count(c, 32, 48));
    ASSERT_EQ(count, (c.rows + 31) / 32 * ((c.cols + 47) / 48));
    ASSERT_TRUE(
        distinct_within(c.rows, c.cols, count, [&](int i) { return tile_corner(c, 32, 48, i); }));
  }
}

TEST(TileOrder, AWaveOfTheTileSchedulerIsASquare) {
  const TileScheduler order{32, 32, 8};
  EXPECT_TRUE(distinct_within(8, 8, 64, [&](int i) { return order[i]; }));
  EXPECT_EQ(order[255].col, order[256].col);  // The next group starts where this one ends.
}

TEST(TileOrder, ReachesTheLastRowOfTheTallestMatrix) {
  const Matrix<float> c{nullptr, INT_MAX, 8};
  EXPECT_EQ(tile_corner(c, 32, 32, tile_count(c, 32, 32) - 1).row, INT_MAX - 31);
}

TEST(Swizzle, IsABijectionAndItsOwnInverse) {
  EXPECT_TRUE(distinct_within(256, 8, 256 * 8,
                              [](int i) { return Position{i / 8, swizzle_chunk(i / 8, i % 8)}; }));
  for (int i = 0; i < 64; ++i) EXPECT_EQ(swizzle_chunk(i / 8, swizzle_chunk(i / 8, i % 8)), i % 8);
}

TEST(Swizzle, XorsAddressBits7To9IntoBits4To6) {
  SwizzledTile<std::uint16_t, 32> tile{};
  for (int plain = 0; plain < 32 * 128; plain += 16) {
    const auto offset = 2 * (tile.chunk(plain / 128, plain % 128 / 2) - tile.elements[0]);
    EXPECT_EQ(offset, plain ^ (plain >> 3 & 0x70));
  }
}

TEST(Swizzle, EachMatrixOfAnLdmatrixSpansAllBanks) {
  for (const auto row_of : {square_row, square_row_transposed}) {
    EXPECT_TRUE(distinct_within(16, 16, warp_size, row_of));
    for (int lane = 0; lane < warp_size; lane += 8) {
      EXPECT_TRUE(distinct_within(1, 8, 8, [&](int i) {
        return Position{0, swizzle_chunk(row_of(lane + i).row, row_of(lane + i).col / 8)};
      }));
    }
  }
}

TEST(Fragment, LanesAndRegistersCoverItOnce) {
  EXPECT_TRUE(distinct_within(16, 8, 128, [](int i) { return fragment_position(i / 4, i % 4); }));
  EXPECT_EQ(fragment_position(5, 3).row, 9);
  EXPECT_EQ(fragment_position(5, 3).col, 3);
}

TEST(WarpLayout, LoadsCoverTheirTilesOnce) {
  for (const int rows : {32, 64, 128, 256}) {
    for (const int cols : {8, 16, 32}) {
      const int count = rows * cols / vec_width;
      EXPECT_TRUE(
          distinct_within(rows, cols, count, [&](int i) { return a_vector_position(i, rows); }));
      EXPECT_TRUE(distinct_within(rows, cols, count,
                                  [&](int i) { return vector_position<float>(i, cols); }));
    }
  }
  for (const int across : {4, 8, 16}) {
    EXPECT_TRUE(
        distinct_within(32 / across, across, 32, [&](int i) { return lane_position(i, across); }));
  }
}

TEST(WarpLayout, TransposedStoresHit32Banks) {
  for (const int rows : {32, 64, 128, 256}) {
    for (int first = 0; first < rows * 8; first += warp_size) {
      EXPECT_TRUE(distinct_within(1, 32, warp_size, [&](int lane) {
        const Position at = a_vector_position(first + lane, rows);
        return Position{0, (at.col * (rows + transposed_padding) + at.row) % 32};
      }));
    }
  }
}

TEST(Descriptor, HasEachFieldInItsPlace) {
  EXPECT_EQ(matrix_descriptor(0x2400), 0x4000'0040'0001'0240U);
  EXPECT_EQ(advance_descriptor(matrix_descriptor(0x2400), 32), matrix_descriptor(0x2420));
  EXPECT_EQ(matrix_descriptor(0x0100'2400), matrix_descriptor(0x2400));  // In block 1 of a cluster.
}

TEST(PipelineState, FlipsItsPhaseWhenItWrapsAround) {
  PipelineState state;
  for (int step = 0; step < 20; ++step, state.advance(3)) {
    EXPECT_EQ(state.stage, step % 3);
    EXPECT_EQ(state.phase, step / 3 % 2);
  }
}

}  // namespace
}  // namespace ladder
