#include <stdexcept>

#include "common/harness/check/emulation_budget.hpp"
#include "common/harness/check/testbed.hpp"
#include "common/jobs/fp8/job.hpp"
#include "common/jobs/norm/job.hpp"
#include "common/jobs/quantize/job.hpp"
#include "helpers.hpp"

namespace ladder {
namespace {

TEST(Jobs, RefuseATypeThatTheyDoNotTake) {
  EXPECT_THAT([] { gemm_job(ElementType::e4m3fn); },
              testing::ThrowsMessage<std::invalid_argument>("the plain GEMM does not take e4m3fn"));
  EXPECT_THROW(column_major_fp8_job(ElementType::bf16, true), std::invalid_argument);
  EXPECT_THROW(norm_job(ElementType::fp32, NormOutput::plain), std::invalid_argument);
  EXPECT_THROW(quantize_job(32), std::invalid_argument);
  const View codes{.type = ElementType::e4m3fnuz};
  EXPECT_THROW(gemm_reference(Place::host, {{codes, codes}, {View{}}}), std::invalid_argument);
}

TEST(Jobs, SayWhatAShapeCostsTheEmulator) {
  const Job& gemm = gemm_job(ElementType::fp32);
  EXPECT_EQ(emulation_cost(gemm, test_tiling, {17, 1, 9}),
            2 * 32 * 16 * 16 + 16 * gemm.bytes({17, 1, 9}));
  const Job& norm = norm_job(ElementType::bf16, NormOutput::plain);
  EXPECT_EQ(emulation_cost(norm, {1, 256, 1}, {3, 5}), 16 * 3 * 2048 + 16 * norm.bytes({3, 5}));
}

TEST(Jobs, NameALayerOnlyForAShapeOfTheLlamaSuite) {
  const Job& gemm = gemm_job(ElementType::fp16);
  EXPECT_EQ(gemm.layer_of({16, 4096, 14336}), "down");
  EXPECT_EQ(gemm.layer_of({4096, 4096, 4096}), "");
  EXPECT_EQ(gemm.layer_of({16, 3584, 4096}), "");
}

TEST(Jobs, DoNotLetAChapterRefuseUnalignedScales) {
  const Job& fp8 = k_major_fp8_job();
  const Testbed testbed(fp8, {"", {3, 8, 16}}, test_tiling, Place::host, 1);
  const std::vector<View> tiled = fp8.tiled_operands(testbed.call());
  EXPECT_EQ(tiled.size(), 3U);
  EXPECT_EQ(std::ranges::count(tiled, ElementType::fp32, &View::type), 0);
}

}  // namespace
}  // namespace ladder
