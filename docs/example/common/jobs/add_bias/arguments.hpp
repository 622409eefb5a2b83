/// @file
/// The arguments of adding a bias to each row of a matrix, and their checks.
#pragma once

#include <optional>

#include "common/core/checks.hpp"

namespace ladder {

/// y(row, col) = x(row, col) + bias(0, col), in fp32.
struct AddBias {
  Matrix<const float> x;
  Matrix<const float> bias;
  Matrix<float> y;
};

/// Answers the calls that need no kernel: a refusal, and an empty output.
inline std::optional<Status> early_exit(const AddBias& args) {
  const auto& [x, bias, y] = args;
  const Status status = check_operands({Footprint(x), Footprint(bias)}, Footprint(y));
  if (!status.ok()) return status;
  if (y.rows != x.rows || y.cols != x.cols || bias.rows != 1 || bias.cols != x.cols) {
    return Status::refused("y must have x's shape, and the bias must be one row as long as x's");
  }
  if (y.empty()) return Status{};
  return std::nullopt;
}

}  // namespace ladder
