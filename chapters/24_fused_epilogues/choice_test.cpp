#include "choice.hpp"

#include <gtest/gtest.h>

#include "hopper/batches.hpp"
#include "hopper/kernel.hpp"

namespace ladder::fused_epilogues {
namespace {

const tune::Machine h100{.sms_by_cluster = {132, 132, 120, 120}};

Choice chosen(int m, bool b_is_kn, int architecture, bool gated, bool tma_loads_residual = true) {
  return choose({production::packed_problem(m, 28672, 4096, b_is_kn, architecture, h100), gated,
                 tma_loads_residual});
}

TEST(FusedChoice, AGateGetsATileInWhichItMeetsItsUpValue) {
  for (const int m : {300, 512, 2053, 8192}) {
    const auto plan = std::get<tile_scheduling::Plan>(chosen(m, m % 512 == 0, 90, true).plan);
    EXPECT_TRUE(can_gate(plan)) << m;
    EXPECT_TRUE(tile_scheduling::has_fused(false, plan.consumer_slabs(), plan.block_n, true)) << m;
  }
}

TEST(FusedChoice, WhatTheTiledKernelCannotDoGoesToAnother) {
  const Problem odd_ups{production::packed_problem(512, 2 * 4100, 4096, true, 90, h100), true,
                        true};
  EXPECT_TRUE(std::holds_alternative<portable::Plan>(choose(odd_ups).plan));
  EXPECT_TRUE(std::holds_alternative<decode::Plan>(chosen(512, false, 90, false, false).plan));
  EXPECT_TRUE(std::holds_alternative<portable::Plan>(chosen(512, false, 80, false).plan));
  EXPECT_TRUE(std::holds_alternative<production::Fixed>(chosen(512, false, 75, true).plan));
}

TEST(Batches, CoverTheHeldSubtilesFitTheBuffersAndEndWithinK) {
  for (int k_tiles = 1; k_tiles < 150; ++k_tiles) {
    for (int held = 1; held <= 8; ++held) {
      for (int buffers = 1; buffers <= 8; ++buffers) {
        for (const bool persistent : {false, true}) {
          const auto batches =
              tile_scheduling::spread_batches(k_tiles, held, buffers, persistent, 4);
          ASSERT_EQ(batches.count, ceil_div(held, batches.subtiles));
          ASSERT_LE(batches.subtiles, buffers);
          ASSERT_LE(batches.end(), k_tiles);
        }
      }
    }
  }
}

}  // namespace
}  // namespace ladder::fused_epilogues
