/// @file
/// Compares a result with its reference, and shows where they differ.
#pragma once

#include <cstdint>
#include <limits>
#include <string>

#include "common/harness/data/memory.hpp"
#include "common/harness/data/view.hpp"

namespace ladder {

/// An element is right within `absolute + relative * |expected|`. With both zero it must be the
/// expected value, rounded to the output's type. NaN is right only where NaN is expected.
struct Tolerance {
  double relative = 0;
  double absolute = 0;
};

struct Comparison {
  std::int64_t unwritten = 0;
  std::int64_t nan = 0;
  std::int64_t off = 0;
  std::int64_t first_bad = std::numeric_limits<std::int64_t>::max();  ///< Counting row by row.
  float first_got = 0;
  float first_expected = 0;
  double squared_error = 0;
  double squared_expected = 0;

  void merge(const Comparison& other);

  [[nodiscard]] std::int64_t bad() const { return unwritten + nan + off; }

  /// ‖got − expected‖ / ‖expected‖; NaN if any element wrongly is.
  [[nodiscard]] double relative_error() const;
};

Comparison compare_elements(Place place, const View& got, const View& expected,
                            Tolerance tolerance);

/// The counts, the first bad element, and a small map of the wrong `tile_m` × `tile_n` tiles.
std::string explain_failure(Place place, const View& got, const View& expected, Tolerance tolerance,
                            int tile_m, int tile_n);

}  // namespace ladder
