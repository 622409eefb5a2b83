#include "choice.hpp"

#include <gmock/gmock.h>

#include <climits>
#include <cmath>
#include <random>
#include <set>

#include "cost_model.hpp"

namespace ladder::production {
namespace {

using testing::Contains;
using testing::Each;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

constexpr tune::Machine h100{{132, 132, 120, 120}};
constexpr tune::Machine a100{{108}, 0.5, 1.41, 2039, 163 << 10};

Problem on_h100(int m, int n, int k, bool b_is_kn = false) {
  return packed_problem(m, n, k, b_is_kn, hopper, h100);
}

Problem on_a100(int m, int n, int k) { return packed_problem(m, n, k, false, ampere, a100); }

/// Draws a problem of any size. One in four has unaligned rows, and one in four a B that is K×N.
Problem random_problem(std::mt19937& random) {
  const auto size = [&](int bits) { return int(random() % (2U << random() % bits)) + 1; };
  const int step = random() % 4 == 0 ? 1 : 8;
  return on_h100(size(14), step * size(14), step * size(12), random() % 4 == 0);
}

std::vector<std::string> names_of(const std::vector<Choice>& choices) {
  std::vector<std::string> names;
  names.reserve(choices.size());
  for (const Choice& choice : choices) names.push_back(name_of(choice));
  return names;
}

TEST(Choice, FewRowsStreamTheWeightsThroughChapter14) {
  EXPECT_THAT(name_of(choose(on_h100(1, 6144, 4096))), StartsWith("decode"));
  EXPECT_THAT(name_of(choose(on_h100(16, 4096, 14336))), StartsWith("decode"));
}

TEST(Choice, ASmallCWithALongKIsSplitThroughTheWorkspace) {
  Problem problem = on_h100(256, 256, 65536);
  EXPECT_THAT(name_of(choose(problem)), HasSubstr(" workspace"));
  problem.workspace_bytes = 0;
  EXPECT_THAT(name_of(choose(problem)), HasSubstr("splits=8"));
}

TEST(Choice, UnalignedRowsAreRepackedOnlyIfTheyAreReadOften) {
  EXPECT_THAT(name_of(choose(on_h100(1, 4096, 4097))), Not(EndsWith("repacked")));
  Problem large = on_h100(4095, 4095, 4095);
  EXPECT_THAT(name_of(choose(large)), EndsWith("repacked"));
  large.workspace_bytes = large.repack_bytes - 1;
  EXPECT_THAT(names_of(candidates(large)), Each(Not(EndsWith("repacked"))));
}

TEST(Choice, NoCandidateNeedsMoreWorkspaceThanThereIs) {
  std::mt19937 random(3);
  for (int i = 0; i < 300; ++i) {
    Problem problem = random_problem(random);
    problem.workspace_bytes = i % 2 == 0 ? 0 : random() % (problem.workspace_bytes + 1);
    for (const Choice& choice : candidates(problem)) {
      ASSERT_LE(workspace_bytes(problem, choice), problem.workspace_bytes) << name_of(choice);
    }
  }
}

TEST(Choice, ABThatIsKByNGoesToTheKernelsThatReadIt) {
  for (const int m : {1, 128, 4096}) {
    EXPECT_THAT(names_of(candidates(on_h100(m, 4096, 4096, true))),
                Each(testing::AllOf(StartsWith("tiles"), EndsWith(" swapped"))));
  }
}

TEST(Choice, ACThatTmaCannotWriteStillGetsAHopperKernel) {
  EXPECT_THAT(names_of(candidates(on_h100(8192, 4099, 4096))),
              Each(testing::MatchesRegex("decode .*|tiles .* swapped")));
}

TEST(Choice, OtherGpusGetAPortableTileThatSuitsM) {
  EXPECT_THAT(name_of(choose(on_a100(1, 4096, 4096))), StartsWith("portable 16x"));
  EXPECT_THAT(name_of(choose(on_a100(4096, 4096, 4096))), StartsWith("portable 128x128"));

  Problem turing = packed_problem(16, 4096, 4096, false, 75, {{40}});
  EXPECT_EQ(name_of(choose(turing)), "portable plain");
  turing.is_fp16 = true;
  EXPECT_EQ(name_of(choose(turing)), "portable tensor_cores");
  turing.b_is_kn = true;
  EXPECT_EQ(name_of(choose(turing)), "portable plain");
}

TEST(Choice, TheLargestSizesStillGetAHopperKernel) {
  for (const Problem& problem :
       {on_h100(INT_MAX, 8, 8), on_h100(8, INT_MAX, 8), on_h100(1, 1, INT_MAX - 7)}) {
    EXPECT_THAT(name_of(choose(problem)), Not(StartsWith("portable")));
  }
}

TEST(Choice, ClustersAreCountedAsTheRuntimeReports) {
  Problem problem = on_h100(3, 4096, 16384);
  problem.machine = {{132, 132, 128, 0}};
  const std::vector<std::string> names = names_of(candidates(problem));
  EXPECT_THAT(names, Contains("decode width=128 splits=4"));
  EXPECT_THAT(names, Each(Not(testing::ContainsRegex("splits=8( swapped| unswapped)?$"))));
}

TEST(Tuner, AWinnerServesItsWholeBucket) {
  std::mt19937 random(1);
  for (int i = 0; i < 100; ++i) {
    const Problem problem = random_problem(random);
    const Problem top = on_h100(bucket(problem.m), problem.n, problem.k, problem.b_is_kn);
    ASSERT_EQ(bucket(top.m), top.m);
    const std::vector<std::string> names = names_of(choices_to_tune(problem));
    ASSERT_THAT(names, Contains(name_of(choose(top))));
  }
}

TEST(Tuner, TheFirstPortableVariantIsTheOneThatAnotherGpuWouldRun) {
  for (const int m : {1, 16, 128, 4096}) {
    Problem problem = on_h100(m, 4096, 4096);
    const std::vector<std::string> names = names_of(choices_to_tune(problem));
    problem.architecture = ampere;
    const auto first = std::ranges::find_if(
        names, [](const std::string& name) { return name.starts_with("portable"); });
    ASSERT_NE(first, names.end());
    EXPECT_EQ(*first, name_of(choose(problem)));
    EXPECT_THAT(names, Contains("portable async_copies"));
  }
}

TEST(Tuner, StillKnowsThePlansThatLeaveSmsToSpare) {
  Problem problem = on_h100(3, 4096, 16384);
  problem.machine = {{132, 132, 128, 128}};
  const std::vector<std::string> names = names_of(choices_to_tune(problem));
  EXPECT_EQ(names.front(), name_of(choose(problem)));
  EXPECT_EQ(std::set(names.begin(), names.end()).size(), names.size());
  EXPECT_THAT(names,
              testing::IsSupersetOf({"decode width=128 splits=4", "decode width=144 splits=4"}));
}

TEST(CostModel, AnH20IsComputeBoundWhereAnH100IsNot) {
  Problem problem = on_h100(128, 28672, 4096);
  problem.machine = {{78, 78, 72, 64}, 0.25};
  const double h20_flops_per_us = 148e6;
  const double compute_us = 2.0 * problem.m * problem.n * problem.k / h20_flops_per_us;
  EXPECT_NEAR(estimate_us({}, problem, {decode::Plan{192}}), compute_us, compute_us / 4);
}

TEST(CostModel, FasterMemoryShortensAMemoryBoundProduct) {
  Problem problem = on_h100(1, 28672, 4096);
  const Choice choice = choose(problem);
  const double h100_us = estimate_us({}, problem, choice);
  problem.machine.memory_bytes_per_ns = 4814;
  EXPECT_NEAR(estimate_us({}, problem, choice) / h100_us, 3352.0 / 4814, 0.08);
}

TEST(CostModel, AnH200GetsNoClusterThatOnlyAnH100sL2Needs) {
  // On an H200, chapter 23's clusters of eight were timed 6% slower than chapter 14 here.
  Problem problem = on_h100(104, 6144, 4096);
  problem.machine.memory_bytes_per_ns = 4814;
  EXPECT_THAT(name_of(choose(problem)), StartsWith("decode"));
}

TEST(CostModel, Chapter14WinsOnlyTiesThatPdlCouldTurn) {
  const Problem small = on_h100(16, 2048, 2048);
  EXPECT_DOUBLE_EQ(discount(small, {decode::Plan{16}}), 0.975);
  const Choice choice{decode::Plan{224}};
  const Problem medium = on_h100(96, 28672, 1024);
  EXPECT_NEAR((1 - discount(medium, choice)) * estimate_us({}, medium, choice), 0.4, 1e-9);
  EXPECT_DOUBLE_EQ(discount(on_h100(96, 28672, 8192), choice), 0.9925);
}

TEST(CostModel, EveryEstimateIsANumberEvenIfKIsZero) {
  const Problem problem = on_h100(512, 4096, 0);
  for (const Choice& choice : candidates(problem)) {
    ASSERT_TRUE(std::isfinite(estimate_us({}, problem, choice))) << name_of(choice);
  }
}

TEST(CostModel, NeverPromisesMoreThanTheCardHas) {
  std::mt19937 random(2);
  for (int i = 0; i < 300; ++i) {
    const Problem problem = random_problem(random);
    const double floor_us = std::max(2.0 * problem.m * problem.n * problem.k / 1070e6,
                                     2.0 * problem.n * problem.k / 3.35e6);
    for (const Choice& choice : candidates(problem)) {
      ASSERT_GT(estimate_us({}, problem, choice), floor_us) << name_of(choice);
    }
  }
}

}  // namespace
}  // namespace ladder::production
