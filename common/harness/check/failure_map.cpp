#include "common/harness/check/failure_map.hpp"

#include <fmt/core.h>

#include <cmath>
#include <string_view>

namespace ladder {
namespace {

constexpr int max_rows = 16;
constexpr int max_cols = 64;

std::int64_t cell_size(int size, int tile, int most_cells) {
  return std::int64_t{tile} * ceil_div(ceil_div(size, tile), most_cells);
}

}  // namespace

FailureMap::FailureMap(const View& matrix, int tile_m, int tile_n)
    : cell_m_(cell_size(matrix.rows, tile_m, max_rows)),
      cell_n_(cell_size(matrix.cols, tile_n, max_cols)),
      rows_((matrix.rows + cell_m_ - 1) / cell_m_),
      cols_((matrix.cols + cell_n_ - 1) / cell_n_) {}

std::string FailureMap::draw(const std::vector<std::uint64_t>& counters) const {
  constexpr std::string_view symbols = ".xNU";
  std::string text = fmt::format(
      "each cell is {} rows by {} columns: . right, x off, N NaN, U unwritten", cell_m_, cell_n_);
  for (std::int64_t cell = 0; cell < rows_ * cols_; ++cell) {
    if (cell % cols_ == 0) text += "\n  ";
    int worst = fault_kinds - 1;
    while (worst > 0 && counters[cell * fault_kinds + worst] == 0) --worst;
    text += symbols[worst];
  }
  return text;
}

std::string summarize(const View& got, const Comparison& comparison, Tolerance tolerance) {
  const Position first = got.position(comparison.first_bad);
  return fmt::format(
      "{} of {} elements are wrong: {} off, {} NaN, {} unwritten\n"
      "the first is at row {}, column {}: got {}, expected {} within {:.2g}\n",
      comparison.bad(), got.count(), comparison.off, comparison.nan, comparison.unwritten,
      first.row, first.col, comparison.first_got, comparison.first_expected,
      tolerance.absolute + tolerance.relative * std::abs(comparison.first_expected));
}

}  // namespace ladder
