#include "plan.hpp"

#include <gmock/gmock.h>

#include <climits>
#include <random>
#include <set>

#include "common/core/gemm.hpp"
#include "search.hpp"

namespace ladder::tile_scheduling {
namespace {

using testing::HasSubstr;

constexpr tune::Machine h100{{132, 132, 120, 120}};

Product random_product(std::mt19937& random) {
  const auto size = [&](int bits) { return int(random() % (2U << random() % bits)) + 1; };
  return {size(15), size(17), size(17), random() % 4 == 0, h100};
}

TEST(Plan, AFlawIsNamed) {
  EXPECT_EQ(flaw_of({}), nullptr);
  EXPECT_THAT(flaw_of({.block_m = 96}), HasSubstr("no kernel"));
  EXPECT_THAT(flaw_of({.block_n = 24}), HasSubstr("no kernel"));
  EXPECT_THAT(flaw_of({.block_m = 256, .block_n = 184}), HasSubstr("no kernel"));
  EXPECT_THAT(flaw_of({.cluster_m = 3}), HasSubstr("1, 2, 4 or 8"));
  EXPECT_THAT(flaw_of({.cluster_m = 4, .splits = 4}), HasSubstr("1, 2, 4 or 8"));
  EXPECT_THAT(flaw_of({.partials = Partials::workspace}), HasSubstr("splits K"));
}

TEST(Schedule, UsesTheFewestClustersThatFinishInAsManyWaves) {
  // There are 16 × 9 pairs of tiles, and room for 66.
  const Schedule schedule({}, 2053, 4096, h100);
  EXPECT_EQ(schedule.waves, 3);
  EXPECT_EQ(schedule.clusters, 48);
  EXPECT_EQ(schedule.workspace_bytes, 0);
}

TEST(Schedule, LargeClustersLeaveSmsOver) {
  EXPECT_EQ(Schedule({.cluster_m = 2}, 1024, 4096, h100).waves, 1);
  EXPECT_EQ(Schedule({.cluster_m = 4}, 1024, 4096, h100).waves, 2);
}

TEST(Schedule, ASingleWaveOfLoneBlocksGivesEachGpcASquareOfTiles) {
  // This C has 12 × 11 tiles.
  const Plan lone{.block_n = 88, .cluster_m = 1};
  const Schedule schedule(lone, 933, 1536, h100);
  EXPECT_TRUE(schedule.a_is_inner);
  EXPECT_EQ(schedule.group, gpc_side);

  // Eight tiles of 64 rows and two of 192 are fewer rows than four of each.
  EXPECT_EQ(Schedule({.block_m = 192, .block_n = 64, .cluster_m = 1}, 487, 3072, h100).group, 8);

  // A few rows of tiles, several waves and clusters all keep whole columns together.
  EXPECT_EQ(Schedule(lone, 440, 1536, h100).group, 5);
  EXPECT_EQ(Schedule(lone, 933, 3072, h100).group, 11);
  EXPECT_EQ(Schedule({.block_n = 88}, 933, 1536, h100).group, 11);
}

TEST(Search, FindsTheWidthThatJustFillsTheWaves) {
  // This is the lesson's first exercise.
  EXPECT_THAT(plans_that_fill_waves({1536, 3072, 4096, false, h100}),
              testing::Contains(Plan{.block_n = 144, .cluster_m = 1, .swap_ab = false}));
}

TEST(Search, EveryPlanCanRun) {
  std::mt19937 random(1);
  for (int i = 0; i < 300; ++i) {
    const Product product = random_product(random);
    const std::vector<Plan> plans = plans_that_fill_waves(product);
    ASSERT_FALSE(plans.empty());
    for (const Plan& plan : plans) {
      const Schedule schedule(plan, product.m, product.n, h100);
      const Geometry geometry(plan, schedule.waves > 1 && plan.splits == 1);
      ASSERT_TRUE(flaw_of(plan) == nullptr && (plan.swap_ab || !product.must_swap) &&
                  geometry.stages >= 3 && geometry.storage_bytes <= hopper_tile_bytes &&
                  schedule.workspace_bytes <= gemm_workspace_bound(product.m, product.n, product.k))
          << name_of(plan);
    }
  }
}

TEST(Search, OffersNoClusterThatTheContextHasNoRoomFor) {
  const std::vector<Plan> plans = plans_that_fill_waves({512, 1280, 8192, false, {{6, 6, 0, 0}}});
  EXPECT_THAT(plans, testing::Not(testing::IsEmpty()));
  for (const Plan& plan : plans) EXPECT_LE(plan.cluster(), 2) << name_of(plan);
}

TEST(Search, TakesTheLargestSizes) {
  for (const Product& product : {Product{INT_MAX, 8, 8, false, h100},
                                 {8, INT_MAX, 8, false, h100},
                                 {1, 1, INT_MAX, false, h100}}) {
    EXPECT_EQ(flaw_of(default_plan(product)), nullptr);
  }
}

TEST(Search, TheTunerStartsWithTheDefaultAndRepeatsNoName) {
  std::mt19937 random(2);
  for (int i = 0; i < 100; ++i) {
    const Product product = random_product(random);
    const std::vector<Plan> plans = plans_to_tune(product);
    ASSERT_EQ(plans.front(), default_plan(product));
    ASSERT_EQ(plans.front().partials, Partials::cluster);
    std::set<std::string> names;
    for (const Plan& plan : plans) ASSERT_TRUE(names.insert(name_of(plan)).second);
  }
}

}  // namespace
}  // namespace ladder::tile_scheduling
