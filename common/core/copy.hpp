/// @file
/// The arguments of copying a matrix, and their checks.
#pragma once

#include <optional>

#include "common/core/checks.hpp"
#include "common/core/number_types.hpp"

namespace ladder {

/// Copy holds the arguments of to(row, col) = from(row, col).
struct Copy {
  Matrix<const fp16> from;
  Matrix<fp16> to;
};

/// Answers the calls that need no kernel: a refusal, and an empty matrix.
inline std::optional<Status> early_exit(const Copy& args) {
  const Status status = check_operands({Footprint(args.from)}, Footprint(args.to));
  if (!status.ok()) return status;
  if (args.to.rows != args.from.rows || args.to.cols != args.from.cols) {
    return Status::refused("a copy must have the shape of its source");
  }
  if (args.to.empty()) return Status{};
  return std::nullopt;
}

}  // namespace ladder
