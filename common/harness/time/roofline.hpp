/// @file
/// The least time in which a card could do a job.
#pragma once

#include <string_view>

#include "common/harness/gpu/gpu.hpp"
#include "common/harness/job.hpp"

namespace ladder {

/// Where a shape stands on a card's roofline.
struct Roofline {
  Roofline(const Gpu& gpu, const Job& job, const Shape& shape);

  double flops;
  double bytes;
  double compute_us;  ///< The FLOPs at the card's peak.
  double memory_us;   ///< The bytes at the card's peak.

  [[nodiscard]] bool memory_bound() const { return memory_us > compute_us; }

  /// Throws if no kernel could do the job this quickly: the measurement must be wrong.
  void require_possible(std::string_view name, double time_us) const;
};

}  // namespace ladder
