/// @file
/// The parts of the harness that only a GPU can test: the timer, and the sweep's stream cases.

#include "common/harness/check/case_runner.hpp"
#include "common/harness/time/bandwidth.hpp"
#include "common/harness/time/rank_kernels.hpp"
#include "common/harness/time/versus_baseline.hpp"
#include "common/jobs/gemm/cublas.hpp"
#include "helpers.hpp"
#include "needs_gpu.hpp"

namespace ladder {
namespace {

using testing::HasSubstr;

class OnGpu : public testing::Test {
 protected:
  Gpu gpu;
  const Job& job = gemm_job(ElementType::fp16);

  void SetUp() override {
    LADDER_NEED_GPU();
    gpu = with_credible_bandwidth(open_gpu(0));
  }

  Testbed testbed(const Shape& shape) { return {job, {"", shape}, test_tiling, Place::gpu, 1}; }

  static Verdict sweep(const decltype(Kernel::launch)& launch, Case::Procedure procedure) {
    const Chapter chapter = chapter_with(ElementType::fp16, launch);
    const std::vector<Fill> ones(2, {Fill::Kind::constant, 1});
    return CaseRunner{chapter, chapter.forms[0]}.run({"", {64, 64, 64}, ones, {}, procedure});
  }
};

TEST_F(OnGpu, CublasTimedAgainstItselfIsWithinOnePercent) {
  for (const Shape& shape : {Shape{4096, 4096, 4096}, Shape{16, 4096, 4096}}) {
    Testbed one = testbed(shape);
    const Result result = time_versus_baseline(gpu, one, Timer(one), {job.baseline()}, rested, 1);
    EXPECT_NEAR(result.ratio(), 1, 0.01);
  }
}

TEST_F(OnGpu, OperandsThatFitInL2AreStillTimedFromMemory) {
  const Shape shape{8, 4096, 2048};
  const Testbed one = testbed(shape);
  const Samples samples = Timer(one).time({{job.baseline()}}, rested, 1)[0];
  EXPECT_GT(median(samples), Roofline(gpu, job, shape).memory_us);
}

TEST_F(OnGpu, AMisreportedMemoryClockIsCorrectedByMeasurement) {
  Gpu misreported = gpu;
  misreported.bandwidth /= 5;
  const double corrected = with_credible_bandwidth(misreported).bandwidth;
  EXPECT_GT(corrected, 0.7 * gpu.bandwidth);
  EXPECT_LT(corrected, 1.4 * gpu.bandwidth);
}

TEST_F(OnGpu, TheTunerRejectsACandidateThatSkipsItsLastTile) {
  const auto lazy = [](Call call, const Context& context) {
    call.outputs[0].rows -= 128;
    return cublas_gemm(call, context);
  };
  Testbed one = testbed({256, 256, 256});
  const auto judge = [&](const Kernel& kernel) { return one.check(kernel); };
  const auto ranking =
      rank_kernels({job.baseline(), {"lazy", lazy}}, judge, Timer(one), screening, 1);
  EXPECT_EQ(ranking[0].index, 0U);
  EXPECT_THAT(ranking[1].rejected, HasSubstr("32768 unwritten"));
}

TEST_F(OnGpu, TheSweepCatchesALaunchThatEscapesCapture) {
  const auto elsewhere = make_stream();
  const auto escapes = [&](const Call& call, const Context&) {
    return Status::of(cudaMemsetAsync(call.outputs[0].data, 0, 2, elsewhere.get()));
  };
  EXPECT_THAT(sweep(escapes, Case::Procedure::graph).detail, HasSubstr("ran during capture"));
}

TEST_F(OnGpu, TheSweepCatchesOneBadRunAmongMany) {
  int run = 0;
  const auto flaky = [&](const Call& call, const Context& context) {
    return ++run == 7 ? Status{} : cublas_gemm(call, context);
  };
  EXPECT_THAT(sweep(flaky, Case::Procedure::repeatedly).detail, HasSubstr("gave other bits"));
}

}  // namespace
}  // namespace ladder
