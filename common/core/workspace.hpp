/// @file
/// The workspace of a launcher that is faster with one, but works without.
#pragma once

#include <algorithm>
#include <cstddef>

#include "common/core/checks.hpp"
#include "common/core/context.hpp"

namespace ladder {

/// Returns the context, without its workspace if that is misaligned or overlaps an operand.
inline Context with_usable_workspace(Context context, std::initializer_list<Footprint> operands) {
  Footprint scratch(Matrix<std::byte>{static_cast<std::byte*>(context.workspace), 1, 0, 0});
  scratch.cols = scratch.stride = static_cast<std::int64_t>(context.workspace_bytes);
  const auto hits = [&](const Footprint& operand) { return overlap(operand, scratch); };
  if (scratch.address == 0 || scratch.address % vector_bytes != 0 ||
      std::ranges::any_of(operands, hits)) {
    context.workspace_bytes = 0;
  }
  return context;
}

/// Returns how much of the context's workspace a product with these arguments can use.
template <typename Args>
std::size_t usable_workspace(const Args& args, const Context& context) {
  const Footprint a(args.a);
  const Footprint b(args.b);
  const Footprint c(args.c);
  return with_usable_workspace(context, {a, b, c}).workspace_bytes;
}

/// Returns the stride of a matrix in a workspace. Its rows start on 16 bytes, as TMA needs, and on
/// a cache line if they are as long as one.
template <typename T>
std::int64_t workspace_stride(int cols) {
  constexpr int line = 128 / sizeof(T);
  return round_up(std::int64_t{cols}, cols < line ? vector_size<T> : line);
}

/// Returns how much of a workspace a matrix of this size takes.
template <typename T>
std::size_t workspace_bytes_for(int rows, int cols) {
  return sizeof(T) * rows * workspace_stride<T>(cols);
}

/// Takes a matrix from the front of the context's workspace, which must have room for it.
template <typename T>
Matrix<T> take_matrix(Context& context, int rows, int cols) {
  const Matrix<T> matrix{static_cast<T*>(context.workspace), rows, cols, workspace_stride<T>(cols)};
  context.workspace = matrix.data + rows * matrix.stride;
  context.workspace_bytes -= workspace_bytes_for<T>(rows, cols);
  return matrix;
}

}  // namespace ladder
