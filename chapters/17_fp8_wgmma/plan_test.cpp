#include "plan.hpp"

#include <gtest/gtest.h>

#include <climits>
#include <set>

namespace ladder::fp8_wgmma {
namespace {

constexpr tune::Machine h100{{132, 132, 120, 120}};

TEST(Fp8Plan, ANarrowProductSplitsK) {
  EXPECT_GT(choose({1024, 512, 56}, h100).splits, 1);
  EXPECT_GT(choose({64, 1536, 56}, h100).splits, 1);
}

TEST(Fp8Plan, BlockNAvoidsWaveQuantization) {
  const Plan plan = choose({1024, 4608, 56}, h100);  // 8 × 32 tiles: two waves.
  EXPECT_EQ(plan.block_n, 144);
  EXPECT_EQ(plan.splits, 1);
}

TEST(Fp8Plan, ALargeProductTakesThreeConsumers) {
  const Plan plan = choose({6144, 4608, 56}, h100);
  EXPECT_EQ(plan.consumers, 3);
  EXPECT_EQ(plan.block_n, 128);
}

TEST(Fp8Plan, TwoPartsAreForAWaveThatNoSmallerTileCovers) {
  const Plan plan = choose({6144, 576, 56}, h100);  // 32 × 4 tiles.
  EXPECT_TRUE(needs_two_parts(plan.consumers, plan.block_n));
}

TEST(Fp8Plan, ClustersThatDoNotFitAreNeverChosen) {
  EXPECT_EQ(choose({64, 64, 56}, h100).splits, 4);
  EXPECT_EQ(choose({64, 64, 56}, {{8, 8, 0, 0}}).splits, 2);
}

TEST(Fp8Plan, SlowerTensorCoresLengthenTheEstimate) {
  const Sizes large{6144, 4608, 56};
  const tune::Machine slow{h100.sms_by_cluster, 0.25};
  EXPECT_GT(estimate_us({}, large, slow), 3 * estimate_us({}, large, h100));
}

TEST(Fp8Plan, PlansOfTwoConsumersKeepTheNamesThatCachesHold) {
  EXPECT_EQ(name_of({144, true}), "width=144 pairs");
  EXPECT_EQ(name_of({64, false, 4}), "width=64 splits=4");
}

TEST(Fp8Plan, EveryPlanIsListedOnceEvenAtTheLargestSize) {
  const std::vector<Plan> all = plans({INT_MAX, INT_MAX, 1 << 24}, h100);
  std::set<std::string> names;
  for (const Plan& plan : all) names.insert(name_of(plan));
  EXPECT_EQ(names.size(), 56U);
  EXPECT_EQ(all.size(), 56U);
}

}  // namespace
}  // namespace ladder::fp8_wgmma
