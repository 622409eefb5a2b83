/// @file
/// The price of speed: how many elements miss the contest's tolerance.

#include <fmt/core.h>

#include "common/harness/check/testbed.hpp"
#include "common/jobs/fp8/binding.hpp"
#include "kernel.hpp"

namespace ladder::fp8_layouts {

std::vector<Finding> study() {
  constexpr Tolerance contest{.relative = 2e-2, .absolute = 1e-3};
  const Job& job = column_major_fp8_job(ElementType::e4m3fnuz, false);
  const std::vector<Kernel> kernels{{"precise", form(precise<e4m3fnuz>).launch},
                                    {"fast", form(fast<e4m3fnuz>).launch},
                                    job.baseline()};
  std::vector<Finding> findings;
  for (const Shape& shape : {Shape{1024, 7168, 256}, Shape{1024, 1536, 7168}}) {
    Testbed testbed(job, {"", shape}, tiling(), Place::gpu, 1);
    for (const Kernel& kernel : kernels) {
      if (!testbed.check(kernel).passed()) continue;
      const auto misses = static_cast<double>(testbed.compare_within(contest).bad());
      findings.push_back(
          {fmt::format("Percent of elements outside the contest's tolerance at {}, {}",
                       to_string(shape), kernel.name),
           100 * misses / shape[0] / shape[1]});
    }
  }
  return findings;
}

}  // namespace ladder::fp8_layouts
