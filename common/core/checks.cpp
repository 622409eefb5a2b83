#include "common/core/checks.hpp"

#include <limits>

namespace ladder {
namespace {

bool empty(const Footprint& matrix) { return matrix.rows == 0 || matrix.cols == 0; }
std::uintptr_t pitch(const Footprint& matrix) { return matrix.stride * matrix.element_bytes; }
std::uintptr_t width(const Footprint& matrix) { return matrix.cols * matrix.element_bytes; }
std::uintptr_t end(const Footprint& matrix) {
  return matrix.address + (matrix.rows - 1) * pitch(matrix) + width(matrix);
}

/// Returns whether a row of the matrix has one of the `bytes` bytes from `start` on.
bool touches(const Footprint& matrix, std::uintptr_t start, std::uintptr_t bytes) {
  if (start >= end(matrix)) return false;
  // Only the first row that ends after `start` matters, because the later ones begin later.
  const std::uintptr_t first_end = matrix.address + width(matrix);
  const std::uintptr_t row = start < first_end ? 0 : (start - first_end) / pitch(matrix) + 1;
  return matrix.address + row * pitch(matrix) < start + bytes;
}

Status check_matrix(const Footprint& matrix) {
  if (matrix.rows < 0 || matrix.cols < 0) return Status::refused("a matrix has a negative size");
  if (empty(matrix)) return {};
  if (matrix.address == 0) return Status::refused("a matrix that is not empty has a null pointer");
  if (matrix.address % matrix.element_bytes != 0) {
    return Status::refused("a pointer is not aligned to its element type");
  }
  if (matrix.stride < 0) return Status::refused("a row stride is negative");
  const std::int64_t most = std::numeric_limits<std::int64_t>::max() / matrix.element_bytes;
  if (matrix.stride > most / matrix.rows) {
    return Status::refused("rows times row stride exceeds the address space");
  }
  return {};
}

}  // namespace

bool overlap(const Footprint& first, const Footprint& second) {
  const Footprint& low = first.address <= second.address ? first : second;
  const Footprint& high = first.address <= second.address ? second : first;
  if (empty(low) || empty(high) || high.address >= end(low)) return false;
  // With equal pitches, every row of `high` lies in `low`'s rows as its first does.
  if (pitch(low) == pitch(high)) return touches(low, high.address, width(high));

  const Footprint& few = low.rows <= high.rows ? low : high;
  const Footprint& many = low.rows <= high.rows ? high : low;
  for (std::int64_t row = 0; row < few.rows; ++row) {
    if (touches(many, few.address + row * pitch(few), width(few))) return true;
  }
  return false;
}

Status check_operands(std::initializer_list<Footprint> inputs, const Footprint& output) {
  if (const Status status = check_matrix(output); !status.ok()) return status;
  if (output.rows > 1 && output.stride < output.cols) {
    return Status::refused("the output's row stride is shorter than its rows");
  }
  for (const Footprint& input : inputs) {
    if (const Status status = check_matrix(input); !status.ok()) return status;
    if (overlap(input, output)) return Status::refused("the output overlaps an input");
  }
  return {};
}

}  // namespace ladder
