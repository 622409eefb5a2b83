#include "plan.hpp"

#include <gtest/gtest.h>

#include <climits>
#include <set>

namespace ladder::fp8_wgmma {
namespace {

constexpr tune::Machine h100{{132, 132, 120, 120}};

TEST(Fp8Plan, ANarrowProductSplitsK) {
  EXPECT_GT(choose({64, 1536, 56, h100}).splits, 1);
  EXPECT_GT(choose({256, 256, 128, h100}).splits, 1);
}

TEST(Fp8Plan, OneConsumerFillsAWaveThatTallerTilesLeaveEmpty) {
  EXPECT_EQ(choose({1024, 512, 56, h100}).consumers, 1);
}

TEST(Fp8Plan, BlockNAvoidsWaveQuantization) {
  EXPECT_EQ(choose({1024, 4608, 56, h100}), Plan{.block_n = 144});  // 8 × 32 tiles: two waves.
}

TEST(Fp8Plan, ALargeProductTakesThreeConsumers) {
  EXPECT_EQ(choose({6144, 4608, 56, h100}), (Plan{.block_n = 128, .consumers = 3}));
}

TEST(Fp8Plan, TheLargestTileIsForAWaveThatNoSmallerTileCovers) {
  const Plan plan = choose({6144, 576, 56, h100});  // 32 × 4 tiles.
  EXPECT_TRUE(fills_shared_memory(plan.consumers, plan.block_n));
}

TEST(Fp8Plan, ClustersThatDoNotFitAreNeverChosen) {
  EXPECT_EQ(choose({64, 64, 56, h100}).splits, 4);
  EXPECT_EQ(choose({64, 64, 56, {{8, 8, 0, 0}}}).splits, 2);
}

TEST(Fp8Plan, SlowerTensorCoresLengthenTheEstimate) {
  const tune::Machine slow{h100.sms_by_cluster, 0.25};
  EXPECT_GT(estimate_us({}, {6144, 4608, 56, slow}, {}),
            2.5 * estimate_us({}, {6144, 4608, 56, h100}, {}));
}

TEST(Fp8Plan, TheEstimateFollowsTheGpusClockAndBandwidth) {
  tune::Machine slow = h100;
  slow.clock_ghz /= 2;
  EXPECT_GT(estimate_us({}, {6144, 4608, 56, slow}, {}),
            1.5 * estimate_us({}, {6144, 4608, 56, h100}, {}));
  slow = h100;
  slow.memory_bytes_per_ns /= 2;
  EXPECT_GT(estimate_us({}, {16, 16384, 56, slow}, {}),
            1.5 * estimate_us({}, {16, 16384, 56, h100}, {}));
}

TEST(Fp8Plan, PlansOfTwoConsumersKeepTheNamesThatCachesHold) {
  EXPECT_EQ(name_of({144, true}), "width=144 pairs");
  EXPECT_EQ(name_of({64, false, 4}), "width=64 splits=4");
}

TEST(Fp8Plan, EveryPlanIsListedOnceEvenAtTheLargestSize) {
  const Problem largest{INT_MAX, INT_MAX, 1 << 24, h100};
  const std::vector<Plan> all = plans(largest);
  std::set<std::string> names;
  for (const Plan& plan : all) {
    EXPECT_TRUE(check(plan).ok()) << name_of(plan);
    names.insert(name_of(plan));
  }
  EXPECT_EQ(names.size(), 77U);
  EXPECT_EQ(all.size(), 77U);
  EXPECT_EQ(all.front(), choose(largest));
}

TEST(Fp8Plan, APlanWithoutAKernelIsRefused) {
  for (const Plan& plan : {Plan{.block_n = 40}, Plan{.block_n = 160, .consumers = 3},
                           Plan{.splits = 3}, Plan{.multicast = true, .splits = 2},
                           Plan{.block_n = 64, .unpromoted = true}, Plan{.consumers = 4}}) {
    EXPECT_EQ(check(plan).code, Status::Code::refused) << name_of(plan);
  }
}

}  // namespace
}  // namespace ladder::fp8_wgmma
