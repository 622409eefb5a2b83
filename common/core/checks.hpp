/// @file
/// Argument checks that do not depend on the operation.
#pragma once

#include <cstdint>
#include <initializer_list>

#include "common/core/matrix.hpp"
#include "common/core/status.hpp"

namespace ladder {

/// A Footprint describes the bytes that a matrix occupies, whatever its element type.
struct Footprint {
  template <typename T>
  explicit Footprint(const Matrix<T>& matrix)
      : address(reinterpret_cast<std::uintptr_t>(matrix.data)),
        rows(matrix.rows),
        cols(matrix.cols),
        stride(matrix.stride),
        element_bytes(sizeof(T)) {}

  std::uintptr_t address;
  std::int64_t rows;
  std::int64_t cols;
  std::int64_t stride;
  std::int64_t element_bytes;

  bool operator==(const Footprint&) const = default;
};

/// Returns whether two valid matrices share a byte. The answer is exact, so slices of one buffer
/// whose rows interleave count as separate. It takes a step for each row only if their address
/// ranges meet and their pitches (row strides in bytes) differ.
bool overlap(const Footprint& first, const Footprint& second);

/// Refuses negative sizes, null or misaligned pointers, impossible strides, and an output that
/// overlaps an input.
Status check_operands(std::initializer_list<Footprint> inputs, const Footprint& output);

}  // namespace ladder
