/// @file
/// What the cost models of the Hopper kernels have in common (chapter 15).
#pragma once

#include <algorithm>
#include <cmath>

#include "common/core/integer.hpp"

namespace ladder::tune {

/// Clusters of more than two blocks do not divide the SMs of every GPC evenly.
inline int usable_sms(int sm_count, int cluster) {
  const int usable = cluster <= 2 ? sm_count : sm_count * 9 / 10;
  return std::max(usable / cluster, 1) * cluster;
}

/// The time to multiply one K tile of `block_m` × `block_n`, given that for 64 rows by one column.
/// A wgmma narrower than its 64 rows waits for shared memory to deliver them.
inline double multiply_ns(double column_ns, int block_m, int block_n) {
  constexpr int wgmma_rows = 64;
  const double columns = std::max<double>(block_n, (wgmma_rows + block_n) / 2.0);
  return column_ns * ceil_div(block_m, wgmma_rows) * columns;
}

/// Near the largest of three times, and above it when another comes close: two limits that are
/// both nearly reached get in each other's way.
inline double four_norm(double a, double b, double c) {
  const auto fourth = [](double x) { return x * x * x * x; };
  return std::sqrt(std::sqrt(fourth(a) + fourth(b) + fourth(c)));
}

}  // namespace ladder::tune
