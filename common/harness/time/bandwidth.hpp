/// @file
/// Checks the memory bandwidth that a card reports against what it delivers.
#pragma once

#include "common/harness/gpu/gpu.hpp"

namespace ladder {

/// The bytes a second that the current GPU's memory surely delivers, found by reading a buffer far
/// larger than L2. It is 0 if there is no room for such a buffer.
double measure_bandwidth();

/// Returns the GPU as it is, unless it delivered more than the peak that it reports, as a Jetson
/// Orin does. Its peak is then estimated from the measurement, with a note on standard error.
Gpu with_credible_bandwidth(Gpu gpu, double measured);

/// The same, with a fresh measurement. As a default argument it could run before the GPU is open.
inline Gpu with_credible_bandwidth(const Gpu& gpu) {
  return with_credible_bandwidth(gpu, measure_bandwidth());
}

}  // namespace ladder
