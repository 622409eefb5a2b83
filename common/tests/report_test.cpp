#include "common/harness/cli/report.hpp"

#include <nlohmann/json.hpp>

#include "common/harness/time/bandwidth.hpp"
#include "helpers.hpp"

namespace ladder {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class ReportTest : public testing::Test {
 protected:
  Gpu gpu{"Card", 90, 60e12, 1000e12, 3e12};
  Chapter chapter = chapter_with(ElementType::fp16, host_gemm);
  Result timed{.shape = {1000, 1000, 1000},
               .kernel = "99_test",
               .verdict = {.error = 2e-4},
               .baseline = "cuBLAS",
               .samples = {10, 8, 12},
               .baseline_samples = {20, 20, 20}};
  Exit exit = Exit::right;

  std::string print(const Result& result, bool json) {
    const Options options{
        .form = chapter.forms.data(), .shapes = {result.shape}, .variant = "", .json = json};
    testing::internal::CaptureStdout();
    Report report(chapter, options, gpu, 1);
    report.add(result);
    exit = report.finish();
    return testing::internal::GetCapturedStdout();
  }
};

TEST_F(ReportTest, JsonHasThePublicKeys) {
  const auto json = nlohmann::json::parse(print(timed, true));
  const nlohmann::json expected{{"chapter", "99_test"}, {"shape", {1000, 1000, 1000}},
                                {"device", "Card"},     {"kernel", "99_test"},
                                {"passed", true},       {"error", 2e-4},
                                {"time_us", 10},        {"baseline", "cuBLAS"},
                                {"baseline_us", 20},    {"ratio", 2}};
  for (const auto& field : expected.items()) EXPECT_EQ(json.at(field.key()), field.value());
  EXPECT_EQ(exit, Exit::right);
}

TEST_F(ReportTest, AFailureHasNullTimesAndExitsOne) {
  const auto json = nlohmann::json::parse(print({{1, 1, 1}, "k", Verdict::failure("bad")}, true));
  EXPECT_EQ(json.at("passed"), false);
  for (const char* key : {"error", "time_us", "baseline_us", "ratio"}) {
    EXPECT_TRUE(json.at(key).is_null());
  }
  EXPECT_EQ(exit, Exit::wrong);
}

TEST_F(ReportTest, ARefusalNamesItsRuleAndExitsTwo) {
  EXPECT_THAT(print({{1, 1, 1}, "k", {Verdict::Outcome::refused, "the rule"}}, false),
              HasSubstr("the rule"));
  EXPECT_EQ(exit, Exit::refused);
}

TEST_F(ReportTest, TextSaysWhatBoundsTheShape) {
  EXPECT_THAT(print(timed, false),
              AllOf(HasSubstr("200.00 TFLOP/s; arithmetic"), HasSubstr("2.000x cuBLAS")));
  timed.shape = {1, 1000, 1000};
  EXPECT_THAT(print(timed, false), HasSubstr("200 GB/s; memory"));
}

TEST_F(ReportTest, ATimeAboveThePeakIsAnError) {
  const Roofline roofline(gpu, gemm_job(ElementType::fp16), {1, 3000, 5000});
  EXPECT_NO_THROW(roofline.require_possible("k", 10.1));
  EXPECT_THROW(roofline.require_possible("k", 9.9), Error);
}

TEST_F(ReportTest, ACardThatOutrunsItsReportedMemoryClockIsHeldToWhatItDelivers) {
  EXPECT_EQ(with_credible_bandwidth(gpu, 2.9e12).bandwidth, 3e12);
  for (const double reported : {41.6e9, 0.0}) {
    gpu.bandwidth = reported;
    const Roofline roofline(with_credible_bandwidth(gpu, 180e9), gemm_job(ElementType::fp16),
                            {1, 3000, 5000});
    EXPECT_NO_THROW(roofline.require_possible("k", roofline.bytes / 200e3));  // At 200 GB/s.
    EXPECT_THROW(roofline.require_possible("k", roofline.bytes / 300e3), Error);
  }
}

TEST_F(ReportTest, HopperChaptersNeedHopperExactly) {
  EXPECT_EQ(gpu.lacks({90, true}), "");
  gpu.architecture = 120;
  EXPECT_THAT(gpu.lacks({90, true}), HasSubstr("needs a Hopper GPU"));
  EXPECT_EQ(gpu.lacks({80}), "");
  gpu.architecture = 75;
  EXPECT_THAT(gpu.lacks({80}), HasSubstr("needs sm_80 or later"));
}

TEST_F(ReportTest, AnyArchitectureCanBeNeededAloneOrAsTheOldest) {
  gpu.architecture = 100;
  EXPECT_EQ(gpu.lacks({100, true}), "");
  EXPECT_EQ(gpu.lacks({90}), "");
  gpu.architecture = 120;
  EXPECT_THAT(gpu.lacks({100, true}), HasSubstr("needs an sm_100 GPU"));
}

TEST(Memory, ARefusalGivesNeededAndFreeEvenForTheLargestShape) {
  const double needed =
      Testbed::bytes_needed(gemm_job(ElementType::fp32), {"", {INT32_MAX, INT32_MAX, INT32_MAX}});
  EXPECT_NEAR(needed / 0x1p66, 1, 1e-6);
  EXPECT_THAT(refusal_of([] { require_memory("it", 0x1p32, 0x1p30); }),
              AllOf(HasSubstr("needs 4.00 GiB"), HasSubstr("1.00 GiB is free")));
}

TEST(Statistics, MedianSpreadAndPairs) {
  EXPECT_EQ(median({5, 1, 100}), 5);
  EXPECT_EQ(median({4, 2}), 3);
  EXPECT_DOUBLE_EQ(spread({9, 10, 11, 1, 1000}), 0.2);
  EXPECT_EQ(paired_ratio({2, 20, 200}, {1, 10, 50}), 2);
}

}  // namespace
}  // namespace ladder
