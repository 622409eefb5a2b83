/// @file
/// What promotion buys: the same product, with all scales 1, summed in two ways.

#include <fmt/core.h>

#include "common/harness/check/testbed.hpp"
#include "common/jobs/fp8/binding.hpp"
#include "kernel.hpp"

namespace ladder::fp8_wgmma {

std::vector<Finding> study() {
  using namespace fills;
  std::vector<Finding> findings;
  for (const int k : {1024, 16384, 131072}) {
    Testbed testbed(k_major_fp8_job(), {"", {256, 256, k}, {normal, normal, ones, ones}}, tiling(),
                    Place::gpu, 1);
    for (const bool unpromoted : {false, true}) {
      const auto launch = [&](const ScaledGemm<e4m3>& args, const Context& context) {
        return run({.unpromoted = unpromoted}, args, context);
      };
      findings.push_back(
          {fmt::format("Error at K = {}, {}", k,
                       unpromoted ? "all summed in the tensor cores" : "promoted every 128"),
           testbed.check({"", erase_types<ScaledGemm<e4m3>>(launch)}).error});
    }
  }
  return findings;
}

}  // namespace ladder::fp8_wgmma
