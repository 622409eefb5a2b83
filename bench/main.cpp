/// @file
/// The benchmark's program. It takes Google Benchmark's flags; CUDA_VISIBLE_DEVICES picks the GPU.

#include <benchmark/benchmark.h>
#include <dlfcn.h>
#include <fmt/core.h>

#include <array>

#include "benchmarks.hpp"
#include "commit.hpp"
#include "common/harness/errors.hpp"
#include "common/harness/time/bandwidth.hpp"
#include "common/jobs/gemm/cublas.hpp"

namespace ladder {
namespace {

/// The CUDA runtime does not know it. NVML, which comes with the driver, does.
std::string driver_version() {
  void* nvml = dlopen("libnvidia-ml.so.1", RTLD_NOW);
  if (nvml == nullptr) return "unknown";
  auto* init = reinterpret_cast<int (*)()>(dlsym(nvml, "nvmlInit_v2"));
  auto* get = reinterpret_cast<int (*)(char*, unsigned)>(dlsym(nvml, "nvmlSystemGetDriverVersion"));
  std::array<char, 80> text{};
  const bool known =
      init != nullptr && get != nullptr && init() == 0 && get(text.data(), text.size()) == 0;
  return known ? text.data() : "unknown";
}

Exit run_benchmarks(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return Exit::refused;
  const Gpu gpu = with_credible_bandwidth(open_gpu(0));
  benchmark::AddCustomContext("card", gpu.name);
  benchmark::AddCustomContext("driver", driver_version());
  benchmark::AddCustomContext(
      "cuda", fmt::format("{}.{}", CUDART_VERSION / 1000, CUDART_VERSION / 10 % 100));
  benchmark::AddCustomContext("cublas", cublas_version());
  benchmark::AddCustomContext("commit", ladder_commit);

  int failures = 0;
  register_benchmarks(gpu, failures);
  const std::size_t matched = benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  if (matched == 0) return Exit::refused;
  return failures > 0 ? Exit::wrong : Exit::right;
}

}  // namespace
}  // namespace ladder

int main(int argc, char** argv) {
  return ladder::run_program("bench", [&] { return ladder::run_benchmarks(argc, argv); });
}
