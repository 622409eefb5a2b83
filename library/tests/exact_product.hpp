/// @file
/// What the tests of the installed header's products share: the product and its epilogue in fp64.
#pragma once

#include <numbers>

#include "fixtures.hpp"

namespace kernel_ladder {

constexpr Gate unnamed_gate{3};

inline double activation(Gate gate, double g) {
  if (gate == Gate::silu) return g / (1 + std::exp(-g));
  return g / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (g + 0.044715 * g * g * g)));
}

/// An ExactProduct holds A and B in fp64, row by row.
struct ExactProduct {
  std::vector<double> a;
  std::vector<double> b;
  std::size_t k;
  double accumulator_error;  ///< As a share of the sum of the terms' magnitudes.

  [[nodiscard]] Expected dot(int row, std::int64_t col) const {
    const double* left = a.data() + row * k;
    const double* right = b.data() + col * k;
    Expected sum{0};
    for (std::size_t i = 0; i < k; ++i) {
      sum.value += left[i] * right[i];
      sum.error += std::abs(left[i] * right[i]) * accumulator_error;
    }
    return sum;
  }

  /// Returns an element of C, which has `n` columns, before its one rounding.
  template <typename T>
  [[nodiscard]] Expected element(const Epilogue<T>& epilogue, std::int64_t n, int row,
                                 int col) const {
    Expected sum = dot(row, col);
    if (epilogue.gate != Gate::none) {
      constexpr double steepest = 1.13;  // Neither activation has a greater slope.
      const Expected up = dot(row, n + col);
      const double gate = activation(epilogue.gate, sum.value);
      const double gate_error = steepest * sum.error + std::abs(gate) * accumulator_error;
      return {gate * up.value,
              gate_error * (std::abs(up.value) + up.error) + std::abs(gate) * up.error};
    }
    for (const auto& addend : {epilogue.bias, epilogue.residual}) {
      if (addend.data == nullptr) continue;
      const double value = value_of(at(addend, addend.rows == 1 ? 0 : row, col));
      sum = {sum.value + value, sum.error + std::abs(value) * accumulator_error};
    }
    return sum;
  }

  /// Compares all of a small C, and about 4,000 elements of a large one.
  template <typename T>
  [[nodiscard]] testing::AssertionResult gives(const Epilogue<T>& epilogue,
                                               const Matrix<T>& c) const {
    const auto expected = [&](int row, int col) {
      return element(epilogue, c.cols, row, col).template rounded<T>();
    };
    return agrees(c, expected, static_cast<int>(c.rows * c.cols / 4000) | 1);
  }
};

/// A LibraryProduct test can also make operands in FP8.
class LibraryProduct : public LibraryOnGpu {
 protected:
  /// Fills `values` and `scales` from random numbers, and returns the numbers that they stand for.
  std::vector<double> quantized(const Matrix<e4m3>& values, const Matrix<float>& scales,
                                Blocks blocks, float most) {
    const auto x = random<bf16>(int(values.rows), int(values.cols), 0, most);
    EXPECT_TRUE(ran(quantize(x, blocks, values, scales)));
    // A quantiser gives these blocks much the same scale, which would hide a wrong index.
    for (int i = 0; i < scales.rows * scales.cols; ++i) scales.data[i] *= float(1 + i % 5) / 3;
    std::vector<double> numbers = values_of(values);
    for (int i = 0; i < values.rows * values.cols; ++i) {
      numbers[i] *= at(scales, i / values.cols / (blocks == Blocks::weights ? 128 : 1),
                       i % values.cols / 128);
    }
    return numbers;
  }
};

}  // namespace kernel_ladder
