#include "common/harness/time/roofline.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/harness/errors.hpp"

namespace ladder {

Roofline::Roofline(const Gpu& gpu, const Job& job, const Shape& shape)
    : flops(job.flops(shape)),
      bytes(job.bytes(shape)),
      compute_us(1e6 * flops / gpu.peak_flops(job.type())),
      memory_us(1e6 * bytes / gpu.bandwidth) {}

void Roofline::require_possible(std::string_view name, double time_us) const {
  constexpr double boost = 1.25;  // A desktop card runs above the clock that it reports.
  const double limit_us = std::max(compute_us / boost, memory_us);
  if (time_us >= limit_us) return;
  throw Error(Exit::wrong,
              fmt::format("{} took {:.2f} us, but the card's peak allows no less than {:.2f} us: "
                          "the measurement is wrong",
                          name, time_us, limit_us));
}

}  // namespace ladder
