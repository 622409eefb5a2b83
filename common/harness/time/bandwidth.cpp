#include "common/harness/time/bandwidth.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/core/device.hpp"
#include "common/harness/errors.hpp"
#include "common/harness/gpu/bandwidth_kernels.hpp"
#include "common/harness/time/timer.hpp"

namespace ladder {

double measure_bandwidth() {
  constexpr int rounds = 5;
  const std::int64_t l2_bytes = current_device().l2_bytes;
  const std::int64_t bytes = std::max<std::int64_t>(16 * l2_bytes, 256 << 20);
  if (static_cast<double>(bytes) > free_bytes()) return 0;
  const Allocation buffer(Place::gpu, bytes);
  buffer.fill(0);
  synchronize(Place::gpu);

  const Stopwatch stopwatch;
  const auto read = [&] {
    require(read_only({buffer.data(), buffer.size()}, {}, {stopwatch.stream()}), "reading memory");
  };
  double best_us = stopwatch.elapsed_us(read);
  for (int round = 1; round < rounds; ++round)
    best_us = std::min(best_us, stopwatch.elapsed_us(read));
  // What L2 may have held does not count, so a card that reports the truth is never corrected.
  return 1e6 * static_cast<double>(bytes - l2_bytes) / best_us;
}

Gpu with_credible_bandwidth(Gpu gpu, double measured) {
  constexpr double share_of_peak = 0.75;  // A plain read reaches at least this much of the peak.
  if (measured <= gpu.bandwidth) return gpu;
  fmt::print(stderr,
             "{} reports a peak of {:.0f} GB/s but read {:.0f} GB/s. Assuming {:.0f} GB/s.\n",
             gpu.name, gpu.bandwidth / 1e9, measured / 1e9, measured / share_of_peak / 1e9);
  gpu.bandwidth = measured / share_of_peak;
  return gpu;
}

}  // namespace ladder
