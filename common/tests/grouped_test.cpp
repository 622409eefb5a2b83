/// @file
/// The grouped product's job, and what the engine does for a job whose inputs include indices.

#include <limits>
#include <numeric>

#include "common/harness/check/case_runner.hpp"
#include "common/harness/check/confined.hpp"
#include "common/harness/check/emulation_budget.hpp"
#include "common/harness/time/bandwidth.hpp"
#include "common/harness/time/versus_baseline.hpp"
#include "common/jobs/grouped/job.hpp"
#include "helpers.hpp"
#include "needs_gpu.hpp"

namespace ladder {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

/// The mistakes that a grouped product on the host can be told to make.
enum class Slip : std::uint8_t {
  none,
  keeps_last_rows,
  trusts_falling_ends,
  takes_weights_as_packed
};

/// Finds each row's expert by itself, and so shares nothing with the job's list of groups.
decltype(Kernel::launch) host_grouped(Slip slip) {
  return [slip](const Call& call, const Context&) {
    const View& a = call.inputs[0];
    const View& b = call.inputs[1];
    const auto ends = call.inputs[2].as<const int>();
    const View& c = call.outputs[0];
    for (int row = 0; row < c.rows; ++row) {
      int expert = 0;
      while (expert < ends.cols && ends(0, expert) <= row) ++expert;
      for (int later = expert + 1; slip == Slip::trusts_falling_ends && later < ends.cols;
           ++later) {
        if (ends(0, later - 1) <= row && row < ends(0, later)) expert = later;
      }
      const View out = c.part({row, 0}, 1, c.cols);
      if (expert < ends.cols) {
        const int apart = slip == Slip::takes_weights_as_packed ? c.cols : b.rows / ends.cols;
        const View weights = b.part({expert * apart, 0}, c.cols, b.cols);
        EXPECT_TRUE(host_gemm({{a.part({row, 0}, 1, a.cols), weights}, {out}}).ok());
      } else if (slip != Slip::keeps_last_rows) {
        for (int col = 0; col < c.cols; ++col) out.set({0, col}, 0);
      }
    }
    return Status{};
  };
}

/// The names of the sweep's smallest cases that a product with this mistake fails.
std::vector<std::string> cases_that_catch(Slip slip) {
  const Job& job = grouped_job({});
  const Chapter chapter{{"99_test", {80}, ""}, test_tiling, {{&job, host_grouped(slip)}}};
  std::vector<std::string> names;
  for (const Case& test : job.sweep(test_tiling, 1)) {
    if (Testbed::bytes_needed(job, test) > 2e5 || job.flops(test.shape) > 4e5) continue;
    if (CaseRunner{chapter, chapter.forms[0], Place::host}.run(test).failed()) {
      names.push_back(test.name);
    }
  }
  return names;
}

Testbed grouped_testbed(const Grouping& grouping, const Shape& shape, const Indices& ends) {
  const Case test{.name = "", .shape = shape, .indices = ends};
  return {grouped_job(grouping), test, test_tiling, Place::host, 1};
}

TEST(Grouped, TheSweepPassesARightProductAndCatchesWrongOnes) {
  EXPECT_THAT(cases_that_catch(Slip::none), testing::IsEmpty());
  EXPECT_THAT(cases_that_catch(Slip::keeps_last_rows), Contains("rows past the last group"));
  EXPECT_THAT(cases_that_catch(Slip::trusts_falling_ends), Contains("ends that fall"));
  EXPECT_THAT(cases_that_catch(Slip::takes_weights_as_packed),
              ElementsAre("rows between the experts' weights"));
}

TEST(Indices, ArriveExactlyAndAreRestoredAfterAKernelChangesThem) {
  const std::vector<int> given{std::numeric_limits<int>::min(), (1 << 24) + 1, -1};
  Testbed testbed = grouped_testbed({}, {3, 1, 4, 8, 8}, {given});
  int* ends = testbed.call().inputs[2].as<int>().data;
  const auto changes_an_end = [&](const Call&, const Context&) {
    ends[1] = 0;
    return Status{};
  };
  EXPECT_EQ(testbed.check({"", changes_an_end}).detail, "the kernel changed its input the ends");
  EXPECT_EQ(std::vector(ends, ends + 3), given);

  testbed.refill({}, {}, 2);
  EXPECT_EQ(std::vector(ends, ends + 3), testbed.job().indices(testbed.shape())[0]);
}

TEST(Indices, MustBeAsManyAsTheirInputHasElements) {
  const auto too_few = [] { grouped_testbed({}, {3, 1, 4, 8, 8}, {{1, 2}}); };
  EXPECT_THAT(too_few, testing::ThrowsMessage<Error>(HasSubstr("the ends has 3 elements")));
}

TEST(Grouped, AnUnusedExpertIsNaNIsNotLentToTheEmulatorAndCostsNoBytes) {
  const Testbed testbed =
      grouped_testbed({.type = ElementType::e4m3fn}, {3, 1, 4, 8, 8}, {{0, 4, 4}});
  const Call call = testbed.call();
  for (const auto& [input, rows] : {std::pair{1, 8}, std::pair{3, 1}}) {
    const View& all = call.inputs[input];
    for (int row = 0; row < all.rows; ++row) {
      EXPECT_EQ(std::isnan(all.get({row, 0})), row / rows != 1);
    }
  }
  std::vector<std::pair<std::string, std::int64_t>> lent;
  for (const auto& matrix : lent_matrices(testbed.job(), call)) {
    if (matrix.name.starts_with("B'") || matrix.name.starts_with("b_scale") || matrix.name == "B") {
      lent.emplace_back(matrix.name, matrix.rows);
    }
  }
  EXPECT_THAT(lent, ElementsAre(testing::Pair("B's readable rows from 8", 8),
                                testing::Pair("b_scale's readable rows from 1", 1)));
  // One token picks 2 of 100 experts. These are the bytes of A, two experts, the ends and C.
  EXPECT_EQ(grouped_job({}).bytes({100, 2, 1, 16, 8}), 32 + 2 * 256 + 400 + 64);
}

TEST(Routing, GivesATokenDifferentExpertsAndIsTheSameEverywhere) {
  EXPECT_THAT(group_sizes(ExpertsShape({4, 4, 7, 1, 1}), Routing::uniform), testing::Each(7));
  EXPECT_THAT(group_sizes(ExpertsShape({8, 2, 16, 1, 1}), Routing::uniform),
              ElementsAre(4, 2, 5, 1, 6, 2, 7, 5));
}

TEST(Routing, SkewGivesHalfTheRowsToASixteenthOfTheExperts) {
  for (const auto& [experts, hot] : {std::pair{128, 8}, std::pair{8, 1}}) {
    std::vector<int> sizes = group_sizes(ExpertsShape({experts, 8, 512, 1, 1}), Routing::skewed);
    std::ranges::sort(sizes, std::greater{});
    EXPECT_EQ(std::reduce(sizes.begin(), sizes.begin() + hot), 2048);
    EXPECT_EQ(std::reduce(sizes.begin() + hot, sizes.end()), 2048);
    EXPECT_GT(sizes.back(), 0);
  }
}

TEST(Grouped, RefusesAShapeThatIsNoLayer) {
  const auto refusal = [](const Grouping& grouping, const Shape& shape) {
    return refusal_of([&] { Testbed::bytes_needed(grouped_job(grouping), {"", shape}); });
  };
  EXPECT_THAT(refusal({}, {2, 8, 1, 1, 1}), HasSubstr("cannot pick 8 of 2 experts"));
  EXPECT_THAT(refusal({}, {8, 8, 1 << 28, 1, 1}), HasSubstr("tokens times top-k"));
  EXPECT_THAT(refusal({}, {8, 1, 1, 1 << 28, 1}), HasSubstr("E times N"));
  EXPECT_THAT(refusal({}, {1 << 20, 1, 1, 1, 1}), HasSubstr("the most experts"));
  EXPECT_THAT(refusal({.gate = Gate::silu}, {2, 1, 1, 7, 1}), HasSubstr("a multiple of 2"));
}

TEST(Grouped, ShrinksAShapeToOneThatIsStillALayer) {
  const Job& job = grouped_job({.gate = Gate::silu, .type = ElementType::e4m3fn});
  for (Shape shape = {1000, 900, 10, 1536, 100}; job.smaller(shape) != shape;) {
    shape = job.smaller(shape);
    EXPECT_NO_THROW(Testbed::bytes_needed(job, {"", shape})) << to_string(shape);
  }
  EXPECT_EQ(shrunk_to(0, job, test_tiling, job.default_shape()), (Shape{1, 1, 1, 256, 1}));
}

TEST(Grouped, TheRatioIsAgainstTheFasterOfCublassTwoWays) {
  LADDER_NEED_GPU();
  const Job& job = grouped_job({});
  Testbed testbed(job, {"", {32, 4, 64, 512, 1024}}, test_tiling, Place::gpu, 1);
  const Timer timer(testbed);
  const Contender loop{job.baseline()};
  timer.run_on_every_copy(loop);
  const Result result =
      time_versus_baseline(with_credible_bandwidth(open_gpu(0)), testbed, timer, loop, rested, 1);
  ASSERT_EQ(result.part_us.size(), 2U);
  const auto& [name, time_us] =
      result.part_us[result.part_us[0].second <= result.part_us[1].second ? 0 : 1];
  EXPECT_EQ(result.baseline, name);
  EXPECT_EQ(median(result.baseline_samples), time_us);
}

/// cuBLAS records a copy of the groups' sizes from the host, whose source must outlive the call.
TEST(Grouped, CublassGroupedCallCanBeReplayedFromAGraph) {
  LADDER_NEED_GPU();
  const Job& job = grouped_job({});
  const auto make = [&](int tokens) {
    const Case test{"", {32, 4, tokens, 64, 64}, {fills::integers, fills::integers}};
    return Testbed(job, test, test_tiling, Place::gpu, 1);
  };
  Testbed testbed = make(64);
  const Kernel grouped = job.other_baselines()[0];
  ASSERT_TRUE(testbed.check(grouped).passed());
  const auto stream = make_stream();
  Status status;
  const Graph graph(stream.get(), [&] { status = grouped.launch(testbed.call(), {stream.get()}); });
  ASSERT_TRUE(make(90).check(job.other_baselines()[0]).passed());
  testbed.poison_outputs(stream.get());
  graph.replay(stream.get());
  EXPECT_TRUE(testbed.judge(status).passed());
}

}  // namespace
}  // namespace ladder
