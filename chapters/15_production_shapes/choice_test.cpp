#include "choice.hpp"

#include <gmock/gmock.h>

#include <climits>
#include <random>
#include <set>

#include "cost_model.hpp"

namespace ladder::production {
namespace {

using testing::StartsWith;

Problem on_h100(int m, int n, int k) {
  return {m, n, k, true, true, true, 90, {{132, 132, 120, 120}}};
}

Problem random_problem(std::mt19937& random) {
  const auto size = [&](int bits) { return int(random() % (2U << random() % bits)) + 1; };
  return on_h100(size(14), size(18), size(15));
}

std::set<std::string> candidate_names(const Problem& problem) {
  std::set<std::string> names;
  for (const Choice& choice : candidates(problem)) names.insert(name_of(choice));
  return names;
}

TEST(Choice, FewRowsStreamTheWeightsOnce) {
  EXPECT_EQ(name_of(choose(on_h100(256, 4096, 4096))), "decode width=64 halves");
  EXPECT_THAT(name_of(choose(on_h100(1, 6144, 4096))), StartsWith("decode"));
}

TEST(Choice, BlockNIsFittedToFillTheLastWave) {
  EXPECT_EQ(name_of(choose(on_h100(2053, 4096, 14336))), "persistent width=176 swapped");
  EXPECT_EQ(name_of(choose(on_h100(2379, 4096, 4096))), "persistent width=200 swapped");
}

TEST(Choice, FallsBackOnWhatTheGpuAndTheLayoutAllow) {
  Problem problem = on_h100(8192, 4099, 4096);
  problem.tma_writes_output = false;
  EXPECT_THAT(name_of(choose(problem)), StartsWith("decode"));
  problem.tma_reads_inputs = false;
  EXPECT_EQ(name_of(choose(problem)), "portable async_copies");

  problem = on_h100(16, 4096, 4096);
  for (const int architecture : {80, 89, 120}) {
    problem.architecture = architecture;
    EXPECT_EQ(name_of(choose(problem)), "portable async_copies");
  }
  problem.architecture = 75;
  EXPECT_EQ(name_of(choose(problem)), "portable tensor_cores");
  problem.is_fp16 = false;
  EXPECT_EQ(name_of(choose(problem)), "portable plain");
}

TEST(Choice, TheLargestSizesStillGetAHopperKernel) {
  for (const Problem& problem :
       {on_h100(INT_MAX, 8, 8), on_h100(8, INT_MAX, 8), on_h100(1, 1, INT_MAX)}) {
    EXPECT_FALSE(std::holds_alternative<Portable>(choose(problem).plan));
  }
}

TEST(Choice, AWinnerServesItsWholeBucket) {
  std::mt19937 random(1);
  for (int i = 0; i < 500; ++i) {
    const Problem problem = random_problem(random);
    const Problem top = on_h100(bucket(problem.m), problem.n, problem.k);
    ASSERT_EQ(bucket(top.m), top.m);
    ASSERT_EQ(candidate_names(problem), candidate_names(top));
  }
}

TEST(Choice, ClustersAreCountedAsTheRuntimeReports) {
  Problem problem = on_h100(3, 4096, 16384);
  problem.machine = {{132, 132, 128, 0}};
  const std::set<std::string> names = candidate_names(problem);
  EXPECT_THAT(names, testing::Contains("decode width=128 splits=4"));
  EXPECT_THAT(names, testing::Each(testing::Not(testing::HasSubstr("splits=8"))));
}

TEST(Choice, TheTunerStillKnowsThePlansThatLeaveSmsToSpare) {
  Problem problem = on_h100(3, 4096, 16384);
  problem.machine = {{132, 132, 128, 128}};
  std::vector<std::string> names;
  for (const Choice& choice : choices_to_tune(problem)) names.push_back(name_of(choice));
  EXPECT_EQ(names.front(), name_of(choose(problem)));
  EXPECT_EQ(std::ranges::count(names, names.front()), 1);
  EXPECT_THAT(names,
              testing::IsSupersetOf({"decode width=128 splits=4", "decode width=144 splits=4"}));
}

TEST(CostModel, AnH20IsComputeBoundWhereAnH100IsNot) {
  Problem problem = on_h100(128, 28672, 4096);
  problem.machine = {{78, 78, 72, 64}, 0.25};
  const double h20_flops_per_us = 148e6;
  const double compute_us = 2.0 * problem.m * problem.n * problem.k / h20_flops_per_us;
  EXPECT_NEAR(estimate_us(problem, workload(problem, decode::Plan{192})), compute_us,
              compute_us / 4);
}

TEST(CostModel, NeverPromisesMoreThanTheCardHas) {
  std::mt19937 random(2);
  for (int i = 0; i < 500; ++i) {
    const Problem problem = random_problem(random);
    const double floor_us = std::max(2.0 * problem.m * problem.n * problem.k / 1070e6,
                                     2.0 * problem.n * problem.k / 3.35e6);
    for (const Choice& choice : candidates(problem)) {
      if (const auto* plan = std::get_if<decode::Plan>(&choice.plan)) {
        ASSERT_GT(estimate_us(problem, workload(problem, *plan)), floor_us) << name_of(choice);
      }
      if (const auto* plan = std::get_if<persistent_clusters::Plan>(&choice.plan)) {
        ASSERT_GT(estimate_us(problem, workload(problem, *plan)), floor_us) << name_of(choice);
      }
    }
  }
}

}  // namespace
}  // namespace ladder::production
