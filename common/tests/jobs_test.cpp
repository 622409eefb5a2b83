#include <stdexcept>

#include "common/harness/check/emulation_budget.hpp"
#include "common/harness/check/testbed.hpp"
#include "common/harness/cli/choose_variant.hpp"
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
  EXPECT_THROW(gemm_reference(Place::host, {{codes, codes}, {View{}}}, BLayout::n_by_k),
               std::invalid_argument);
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

TEST(Jobs, PackTheRowsOfTheUnalignedSuite) {
  const Job& gemm = gemm_job(ElementType::bf16);
  const auto suites = gemm.suites();
  for (const Shape& shape : suites.at("unaligned")) {
    EXPECT_TRUE(shape[1] % 8 != 0 || shape[2] % 8 != 0) << to_string(shape);
  }
  const Call call = Testbed(gemm, {"", {2, 3, 5}}, test_tiling, Place::host, 1).call();
  EXPECT_EQ(call.inputs[0].stride, 5);
  EXPECT_EQ(call.inputs[1].stride, 5);
  EXPECT_EQ(call.outputs[0].stride, 3);
}

TEST(Jobs, TellTheTwoLayoutsOfBApartWhereNEqualsK) {
  const Case square{"", {3, 8, 8}};
  Testbed nt(gemm_job(ElementType::fp16), square, test_tiling, Place::host, 1);
  Testbed nn(gemm_job(ElementType::fp16, BLayout::k_by_n), square, test_tiling, Place::host, 1);
  const auto by_transposing = [](const Call& call, const Context& context) {
    const View& b = call.inputs[1];
    const Operand copy(Place::host, {"", b.type, b.cols, b.rows}, {});
    for (std::int64_t i = 0; i < b.count(); ++i) {
      const Position at = b.position(i);
      copy.view().set({at.col, at.row}, b.get(at));
    }
    return host_gemm({{call.inputs[0], copy.view()}, call.outputs}, context);
  };
  EXPECT_TRUE(nn.check({"", by_transposing}).passed());
  EXPECT_TRUE(nn.check({"", host_gemm}).failed());
  EXPECT_TRUE(nt.check({"", host_gemm}).passed());

  const Chapter chapter = chapter_with(ElementType::fp16, host_gemm);
  EXPECT_NE(tuning_key("Card", chapter, nn).layout, tuning_key("Card", chapter, nt).layout);
}

TEST(Jobs, CatchAKernelThatTrustsAnyWorkspace) {
  const Shape shape{40, 40, 40};
  const Job& job = gemm_job(ElementType::fp16);
  const auto trusting = [&](const Call& call, const Context& context) {
    const Status status = host_gemm(call, context);
    if (!call.workspace.empty()) std::fill_n(call.workspace.data(), 5000, std::byte{});
    return status;
  };
  const auto verdict = [&](Case::Workspace workspace) {
    const Case test{.name = "", .shape = shape, .workspace = workspace};
    return Testbed(job, test, test_tiling, Place::host, 1).check({"", trusting});
  };
  EXPECT_TRUE(verdict(Case::Workspace::whole).passed());
  EXPECT_TRUE(verdict(Case::Workspace::none).passed());
  EXPECT_EQ(verdict(Case::Workspace::too_small).detail, "the kernel wrote outside its workspace");
  EXPECT_EQ(verdict(Case::Workspace::overlapping_input).detail, "the kernel changed its input B");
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
