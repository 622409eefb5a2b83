/// @file
/// The FP8 formats, the scale views, and the FP8 references against planted bugs.

#include <array>
#include <cmath>

#include "common/harness/check/testbed.hpp"
#include "common/jobs/fp8/binding.hpp"
#include "common/jobs/quantize/binding.hpp"
#include "helpers.hpp"

namespace ladder {
namespace {

using namespace fills;
using testing::HasSubstr;

constexpr Fp8Format fn{false};
constexpr Fp8Format fnuz{true};

TEST(Fp8Format, KnowsItsSpecialCodes) {
  EXPECT_EQ(fn.decode(0x38), 1);
  EXPECT_EQ(fn.decode(0x7e), 448);
  EXPECT_EQ(fn.decode(0x01), 0x1p-9F);
  EXPECT_EQ(fn.decode(0x80), 0);
  EXPECT_TRUE(std::isnan(fn.decode(0x7f)) && std::isnan(fn.decode(0xff)));
  EXPECT_EQ(fnuz.decode(0x38), 0.5F);
  EXPECT_EQ(fnuz.decode(0xff), -240);
  EXPECT_TRUE(std::isnan(fnuz.decode(0x80)));
}

TEST(Fp8Format, EncodesEveryValueToItselfAndTiesToEven) {
  for (const Fp8Format format : {fn, fnuz}) {
    for (int code = 0; code < 0x7f; ++code) {
      EXPECT_EQ(format.encode(format.decode(code)), code);
      if (code == 0x7e) continue;
      EXPECT_EQ(format.encode((format.decode(code) + format.decode(code + 1)) / 2),
                code + code % 2);
    }
  }
  EXPECT_EQ(fn.encode(-1e9F), 0xfe);
  EXPECT_EQ(fnuz.encode(-1e-9F), 0);  // Not 0x80, which is NaN.
}

TEST(Scales, OfTheWrongShapeAreRefused) {
  std::array<e4m3, 1024> values{};
  std::array<float, 8> scales{};
  std::array<bf16, 16> c{};
  const Matrix<const float> two_by_four{scales.data(), 2, 4, 4};
  const Matrix<const float> one_by_two{scales.data(), 1, 2, 2};
  const Matrix<const e4m3> operand{values.data(), 4, 256, 256};
  using View = Scales<const float>;
  const auto outcome = [&](const View& a_scale, const View& b_scale) {
    const auto status =
        early_exit(ScaledGemm<e4m3>{operand, operand, a_scale, b_scale, {c.data(), 4, 4, 4}}, {});
    return std::string(status ? status->message : "launch");
  };
  EXPECT_EQ(outcome(View::transposed(two_by_four), View::plain(one_by_two)), "launch");
  EXPECT_THAT(outcome(View::plain(two_by_four), View::plain(one_by_two)),
              HasSubstr("a_scale must"));
  EXPECT_THAT(outcome(View::transposed(two_by_four), View::transposed(one_by_two)),
              HasSubstr("b_scale must"));
}

/// Writes `value(position)` to every element of each output.
Kernel writing(const std::vector<std::function<float(Position)>>& values) {
  return {"", [=](const Call& call, const Context&) {
            for (std::size_t output = 0; output < values.size(); ++output) {
              const View& view = call.outputs[output];
              for (std::int64_t i = 0; i < view.count(); ++i) {
                view.set(view.position(i), values[output](view.position(i)));
              }
            }
            return Status{};
          }};
}

TEST(Fp8Reference, TellsAScaleLayoutFromItsTranspose) {
  const Case test{"", {4, 128, 256}, {ones, ones, {Fill::Kind::counting}, ones}};
  for (const Job* job : {&k_major_fp8_job(), &column_major_fp8_job(ElementType::e4m3fnuz, true)}) {
    Testbed testbed(*job, test, test_tiling, Place::host, 1);
    EXPECT_TRUE(testbed.check(writing({[](Position at) { return 768 + 256 * at.row; }})).passed());
    EXPECT_TRUE(testbed.check(writing({[](Position at) { return 384 + 512 * at.row; }})).failed());
  }
}

TEST(QuantizeReference, WantsAPositiveScaleForABlockOfZeros) {
  Testbed testbed(quantize_job(128), {"", {256, 256}, {{Fill::Kind::corner, 1}}}, test_tiling,
                  Place::host, 1);
  const auto corner_or = [](float corner, float rest) {
    return [=](Position at) { return at.row == 0 && at.col == 0 ? corner : rest; };
  };
  EXPECT_TRUE(
      testbed.check(writing({corner_or(448, 0), corner_or(1 / 448.0F, 0x1p-126F)})).passed());
  EXPECT_TRUE(testbed.check(writing({corner_or(448, 0), corner_or(1 / 448.0F, 0)})).failed());
  EXPECT_TRUE(
      testbed.check(writing({corner_or(416, 0), corner_or(1 / 448.0F, 0x1p-126F)})).failed());
}

}  // namespace
}  // namespace ladder
