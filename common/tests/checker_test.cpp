/// @file
/// The checker against planted bugs. It runs on the host here, by the same code as on a GPU.

#include <bit>
#include <cmath>

#include "common/harness/check/case_runner.hpp"
#include "helpers.hpp"

namespace ladder {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using Launch = decltype(Kernel::launch);

/// A right product, and then `spoil`.
Launch then(const std::function<void(const Call&, const View& c)>& spoil) {
  return [spoil](const Call& call, const Context&) {
    const Status status = host_gemm(call);
    spoil(call, call.outputs[0]);
    return status;
  };
}

/// A right product of the wrong operands.
Launch on(const std::function<void(Call&)>& change) {
  return [change](Call call, const Context&) {
    change(call);
    return host_gemm(call);
  };
}

Verdict run(const Chapter& chapter, const Case& test) {
  return CaseRunner{chapter, chapter.forms[0], Place::host, 1}.run(test);
}

class Checker : public testing::TestWithParam<ElementType> {
 protected:
  static std::string failure(const Launch& launch, const Case& test = {"", {40, 50, 30}}) {
    const Verdict verdict = run(chapter_with(GetParam(), launch), test);
    return verdict.failed() ? verdict.detail : "no failure";
  }

  /// The names of the sweep's small cases that this launcher fails.
  static std::vector<std::string> failed_cases(const Launch& launch) {
    const Chapter chapter = chapter_with(GetParam(), launch);
    std::vector<std::string> names;
    for (const Case& test : gemm_cases(GetParam(), test_tiling, 1)) {
      const bool quick = gemm_job(GetParam()).flops(test.shape) < 1e7 &&
                         Testbed::bytes_needed(gemm_job(GetParam()), test) < 1e6;
      if (quick && test.procedure != Case::Procedure::overlapping && run(chapter, test).failed()) {
        names.push_back(test.name);
      }
    }
    return names;
  }
};

INSTANTIATE_TEST_SUITE_P(, Checker,
                         testing::Values(ElementType::fp32, ElementType::fp16, ElementType::bf16),
                         [](const auto& one) { return std::string(name_of(one.param)); });

TEST_P(Checker, PassesARightKernel) {
  EXPECT_THAT(failed_cases(host_gemm), testing::IsEmpty());
  EXPECT_TRUE(run(chapter_with(GetParam(), host_gemm), {"", {8, 8, 20000}}).passed());
}

TEST_P(Checker, CatchesOneNan) {
  EXPECT_THAT(failure(then([](const Call&, const View& c) { c.set({17, 33}, NAN); })),
              AllOf(HasSubstr("0 off, 1 NaN, 0 unwritten"), HasSubstr("row 17, column 33"),
                    HasSubstr("\n  ....\n  ..N.\n  ....")));
}

TEST_P(Checker, CatchesInfinityAndOneElementTwoPercentOff) {
  for (const float factor : {1.02F, INFINITY}) {
    const auto scale = [=](const Call&, const View& c) { c.set({0, 0}, factor * c.get({0, 0})); };
    EXPECT_THAT(failure(then(scale)), AllOf(HasSubstr("1 off"), HasSubstr("\n  x...")));
  }
}

TEST_P(Checker, CatchesASkippedTile) {
  EXPECT_THAT(failure(on([](Call& call) { call.outputs[0].cols = 48; })),
              AllOf(HasSubstr("80 unwritten"), HasSubstr("\n  ...U\n  ...U\n  ...U")));
}

TEST_P(Checker, CatchesOneLostTermInALongSum) {
  EXPECT_THAT(failure(on([](Call& call) { --call.inputs[0].cols; }), {"", {16, 16, 14336}}),
              HasSubstr("elements are wrong"));
}

TEST_P(Checker, CatchesWritesOutsideTheOutput) {
  const Case padded{"", {4, 8, 8}, {}, {{}, {}, {.gap = 8}}};
  for (const Position at : {Position{0, -1}, Position{1, 8}, Position{4, 0}}) {
    EXPECT_THAT(failure(then([=](const Call&, const View& c) { c.set(at, 0); }), padded),
                HasSubstr("wrote outside C"));
  }
}

TEST_P(Checker, CatchesAChangedInput) {
  EXPECT_THAT(failure(then([](const Call& call, const View&) { call.inputs[1].set({3, 3}, 9); })),
              HasSubstr("changed its input B"));
}

TEST_P(Checker, SweepCatchesAnIgnoredStrideALostTailAndAReadPastK) {
  EXPECT_THAT(failed_cases(on([](Call& call) { call.inputs[0].stride = call.inputs[0].cols; })),
              testing::Contains("M and N around the tile"));
  EXPECT_THAT(failed_cases(on([](Call& call) { call.inputs[0].cols &= ~7; })),
              testing::Contains("K around the stages"));
  EXPECT_THAT(
      failed_cases(on([](Call& call) { call.inputs[0].cols = round_up(call.inputs[0].cols, 2); })),
      testing::Contains("short K"));
}

TEST_P(Checker, AllowsARefusalOnlyOfUnalignedRowsAndOnlyIfNothingIsWritten) {
  Chapter chapter =
      chapter_with(GetParam(), [](const Call&, const Context&) { return Status::refused("rule"); });
  const Case odd{"", {3, 3, 3}};
  EXPECT_TRUE(run(chapter, odd).failed());
  chapter.needs_aligned_rows = true;
  EXPECT_EQ(run(chapter, odd).outcome, Verdict::Outcome::refused);
  EXPECT_TRUE(run(chapter, {"", {8, 8, 8}}).failed());
  chapter.forms[0].launch = [](const Call& call, const Context&) {
    call.outputs[0].set({0, 0}, 0);
    return Status::refused("rule");
  };
  EXPECT_THAT(run(chapter, odd).detail, HasSubstr("wrote, and then refused"));
}

TEST_P(Checker, CatchesAnAcceptedOverlap) {
  EXPECT_THAT(failure(host_gemm, {"", {64, 64, 64}, {}, {}, Case::Procedure::overlapping}),
              HasSubstr("accepted an output that overlaps"));
}

TEST_P(Checker, GivesEachVariantItsOwnPoisonedOutput) {
  Chapter chapter = chapter_with(GetParam(), host_gemm);
  chapter.forms[0].variants = [](const Call&) {
    return std::vector<Kernel>{{"good", host_gemm},
                               {"lazy", on([](Call& call) { call.outputs[0].rows -= 16; })}};
  };
  EXPECT_THAT(run(chapter, {"", {32, 32, 8}, {}, {}, Case::Procedure::every_variant}).detail,
              AllOf(HasSubstr("variant lazy"), HasSubstr("512 unwritten")));
}

/// Sums with each partial result, or each input, cut to fewer bits.
Launch sloppy(bool in_the_sum) {
  return [=](const Call& call, const Context&) {
    const auto tf32 = [](float x) {
      return std::bit_cast<float>((std::bit_cast<unsigned>(x) + 0x1000) & ~0x1fffU);
    };
    const View& a = call.inputs[0];
    const View& b = call.inputs[1];
    for (std::int64_t i = 0; i < call.outputs[0].count(); ++i) {
      const auto [row, col] = call.outputs[0].position(i);
      float sum = 0;
      for (int k = 0; k < a.cols; ++k) {
        sum = in_the_sum ? round_to(a.type, sum + a.get({row, k}) * b.get({col, k}))
                         : sum + tf32(a.get({row, k})) * tf32(b.get({k, col}));
      }
      call.outputs[0].set({row, col}, sum);
    }
    return Status{};
  };
}

TEST(Tolerance, IsTooTightForTf32OrForSumsInFp16) {
  const Case test{"", {16, 16, 4096}};
  EXPECT_TRUE(run(chapter_with(ElementType::fp32, sloppy(false)), test).failed());
  EXPECT_TRUE(run(chapter_with(ElementType::fp16, sloppy(true)), test).failed());
}

TEST(Reference, GivesKnownProducts) {
  const Fill almost_one{Fill::Kind::constant, 1 + 0x1p-12F};
  const auto writes = [](float value) {
    return then([=](const Call&, const View& c) { c.set({1, 1}, value); });
  };
  const Case test{"", {4, 4, 256}, {almost_one, {Fill::Kind::constant, 1}}};
  EXPECT_TRUE(run(chapter_with(ElementType::fp32, writes(256.0625F)), test).passed());
  EXPECT_TRUE(run(chapter_with(ElementType::fp32, writes(256)), test).failed());
}

TEST(Inputs, AreNormalAndDependOnTheSeedAloneNotTheLayout) {
  const OperandSpec spec{"A", ElementType::fp32, 300, 300};
  const Operand packed(Place::host, spec, {});
  const Operand padded(Place::host, spec, {.gap = 5, .offset = 1});
  packed.fill({}, 7);
  padded.fill({}, 7);
  double sum = 0;
  double squares = 0;
  for (std::int64_t i = 0; i < packed.view().count(); ++i) {
    const Position at = packed.view().position(i);
    ASSERT_EQ(packed.view().get(at), padded.view().get(at));
    sum += packed.view().get(at);
    squares += std::pow(packed.view().get(at), 2);
  }
  EXPECT_NEAR(sum / 90000, 0, 0.02);
  EXPECT_NEAR(squares / 90000, 1, 0.02);
  padded.fill({}, 8);
  EXPECT_NE(packed.view().get({0, 0}), padded.view().get({0, 0}));
}

}  // namespace
}  // namespace ladder
