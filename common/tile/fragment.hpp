/// @file
/// The register layout of the tensor cores: which lane holds which element (chapter 09).
#pragma once

#include "common/core/integer.hpp"

namespace ladder {

/// An accumulator fragment is a 16×8 tile of C, spread over a warp as four registers a lane.
constexpr int fragment_rows = 16;
constexpr int fragment_cols = 8;

/// Returns the row and column, in an accumulator fragment, of register `index` of this lane. Four
/// lanes share a row, two neighbouring columns each; registers 2 and 3 are eight rows below
/// registers 0 and 1.
__host__ __device__ constexpr Position fragment_position(int lane, int index) {
  return {lane / 4 + index / 2 * 8, lane % 4 * 2 + index % 2};
}

/// Two fragments side by side make a 16×16 square, which one `ldmatrix` or `stmatrix` moves.
constexpr int square_side = 16;

/// Returns where the 16-byte row starts whose address this lane gives to `ldmatrix` or `stmatrix`.
/// The square's four 8×8 matrices come in the order top left, bottom left, top right, bottom right.
__host__ __device__ constexpr Position square_row(int lane) { return {lane % 16, lane / 16 * 8}; }

/// Returns this lane's row as `square_row` does, but for the order top left, top right, bottom
/// left, bottom right, which the MMA's B operand needs.
__host__ __device__ constexpr Position square_row_transposed(int lane) {
  return {lane / 16 * 8 + lane % 8, lane / 8 % 2 * 8};
}

}  // namespace ladder
