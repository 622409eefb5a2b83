#include "plan.hpp"

#include <gtest/gtest.h>

#include <set>

#include "common/core/device.hpp"

namespace ladder::decode {
namespace {

TEST(DecodePlan, EveryGeometryCoversMAndFitsAnSm) {
  for (const Plan& plan : plans({})) {
    for (int m = 1; m <= 1100; ++m) {
      const Geometry geometry(plan, m);
      const int last_k_tile = geometry.stages * geometry.stage_bytes - geometry.k_tile_bytes;
      const int wgmma_reads = geometry.consumers * rows_per_consumer * swizzle_row_bytes;
      const bool fits = geometry.block_m * geometry.groups * (plan.multicast ? 2 : 1) >= m &&
                        geometry.block_m <= m &&
                        geometry.consumers <= max_consumers(plan.block_n) && geometry.stages >= 3 &&
                        geometry.stages <= max_stages && geometry.k_tile_bytes % 1024 == 0 &&
                        last_k_tile + wgmma_reads <= geometry.storage_bytes &&
                        geometry.storage_bytes <= hopper_tile_bytes;
      ASSERT_TRUE(fits) << name_of(plan) << " at M = " << m;
    }
  }
}

TEST(DecodePlan, AStageHoldsTwoKTilesUnlessTooLittleWouldStayInFlight) {
  EXPECT_EQ(Geometry({.block_n = 64, .multicast = true}, 128).stage_k_tiles, 2);
  EXPECT_EQ(Geometry({.block_n = 64, .multicast = true}, 256).stage_k_tiles, 1);
  EXPECT_EQ(Geometry({.block_n = 224}, 64).stage_k_tiles, 2);
  EXPECT_EQ(Geometry({.block_n = 224}, 128).stage_k_tiles, 1);
}

TEST(DecodePlan, NamesAreDistinct) {
  const std::vector<Plan> all = plans(default_plan(16, 4096, 132));
  std::set<std::string> names;
  for (const Plan& plan : all) names.insert(name_of(plan));
  EXPECT_EQ(names.size(), all.size());
}

TEST(DecodePlan, TheDefaultFillsOneWave) {
  EXPECT_EQ(name_of(default_plan(16, 4096, 132)), "decode width=64 splits=2");
  EXPECT_EQ(name_of(default_plan(128, 6144, 132)), "decode width=96 halves");
  EXPECT_EQ(name_of(default_plan(16, 28672, 132)), "decode width=224 splits=1");
  EXPECT_EQ(name_of(default_plan(256, 28672, 132)), "decode width=224 halves");
}

}  // namespace
}  // namespace ladder::decode
