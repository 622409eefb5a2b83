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
      const bool fits = geometry.rows * geometry.groups * (plan.halves ? 2 : 1) >= m &&
                        geometry.rows <= m && geometry.consumers <= max_consumers(plan.width) &&
                        geometry.stages >= 3 && geometry.stages <= max_stages &&
                        geometry.k_tile_bytes % 1024 == 0 &&
                        last_k_tile + wgmma_reads <= geometry.pool_bytes &&
                        geometry.pool_bytes <= hopper_tile_bytes;
      ASSERT_TRUE(fits) << name_of(plan) << " at M = " << m;
    }
  }
}

TEST(DecodePlan, StagesAreDeepUnlessTooLittleWouldStayInFlight) {
  EXPECT_EQ(Geometry({.width = 64, .halves = true}, 128).depth, 2);
  EXPECT_EQ(Geometry({.width = 64, .halves = true}, 256).depth, 1);
  EXPECT_EQ(Geometry({.width = 224}, 64).depth, 2);
  EXPECT_EQ(Geometry({.width = 224}, 128).depth, 1);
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
