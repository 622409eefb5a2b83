/// @file
/// The words and the picture with which a wrong result is reported.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/harness/check/compare_elements.hpp"

namespace ladder {

/// What is wrong with an element. A map shows the last of these that occurs in a cell.
enum class Fault : std::uint8_t { none, off, nan, unwritten };
constexpr int fault_kinds = 4;

/// Cuts a matrix into few enough cells for a terminal, each a whole number of the kernel's tiles.
class FailureMap {
 public:
  FailureMap(const View& matrix, int tile_m, int tile_n);

  [[nodiscard]] std::int64_t counter_count() const { return rows_ * cols_ * fault_kinds; }

  /// The index of the counter for this kind of fault in the cell that contains `at`.
  [[nodiscard]] __host__ __device__ std::int64_t counter(Position at, Fault fault) const {
    return (at.row / cell_m_ * cols_ + at.col / cell_n_) * fault_kinds + static_cast<int>(fault);
  }

  [[nodiscard]] std::string draw(const std::vector<std::uint64_t>& counters) const;

 private:
  std::int64_t cell_m_;
  std::int64_t cell_n_;
  std::int64_t rows_;
  std::int64_t cols_;
};

/// How many elements are wrong in which way, and the first of them.
std::string summarize(const View& got, const Comparison& comparison, Tolerance tolerance);

}  // namespace ladder
