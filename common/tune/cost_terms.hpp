/// @file
/// The terms that the cost models of the Hopper kernels share (chapter 15).
#pragma once

#include <algorithm>
#include <cmath>

#include "common/core/integer.hpp"

namespace ladder::tune {

/// Estimates the time to multiply one K tile of `block_m` × `block_n`. `column_ns` is that time for
/// 64 rows by one column. A wgmma with fewer than 64 columns costs more than its columns alone,
/// because it waits for shared memory to deliver its 64 rows of A.
inline double multiply_ns(double column_ns, int block_m, int block_n) {
  constexpr int wgmma_rows = 64;
  const double columns = std::max<double>(block_n, (wgmma_rows + block_n) / 2.0);
  return column_ns * ceil_div(block_m, wgmma_rows) * columns;
}

/// Combines three times as their 4-norm, a smooth maximum. The result is near the largest, and
/// above it when another comes close, because two limits that are both nearly reached get in each
/// other's way.
inline double four_norm(double a, double b, double c) {
  const auto fourth = [](double x) { return x * x * x * x; };
  return std::sqrt(std::sqrt(fourth(a) + fourth(b) + fourth(c)));
}

}  // namespace ladder::tune
