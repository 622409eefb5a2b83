/// @file
/// The installed header's `rmsnorm`, `rmsnorm_quantize` and `quantize`, against fp64.

#include <string>

#include "fixtures.hpp"

namespace kernel_ladder {
namespace {

/// A NormCase is a shape, and the options to use on it.
struct NormCase {
  int rows;
  int cols;
  bool residual = false;
  float weight_offset = 0;
  int gap = 0;

  [[nodiscard]] std::string text() const {
    return (testing::Message() << rows << "x" << cols << ", residual " << residual << ", offset "
                               << weight_offset << ", gap " << gap)
        .GetString();
  }
};

/// Returns cases that reach every thread group, without a residual and with one and an offset.
std::vector<NormCase> norm_cases() {
  std::vector<NormCase> cases{{3, 256, false, 1, 8}, {3, 256, true, 0, 1}, {2, 4096, true, 0}};
  for (const int cols : {1, 46, 128, 1000, 1025, 2048, 2880, 4096, 8192, 32776, 32777}) {
    const int rows = cols < 1000 ? 11 : cols < 8192 ? 2 : 1;
    cases.push_back({rows, cols});
    cases.push_back({rows, cols, true, -0.75F});
  }
  return cases;
}

/// An ExactNorm holds a norm's x and its result in fp64, row by row.
struct ExactNorm {
  template <typename T>
  ExactNorm(const Matrix<T>& hidden, const Norm<T>& norm) : x(values_of(hidden)), y(x.size()) {
    const std::vector<double> residual = values_of(norm.residual);
    const std::vector<double> weight = values_of(norm.weight);
    for (std::size_t i = 0; i < residual.size(); ++i) x[i] += residual[i];
    for (std::size_t first = 0; first < x.size(); first += weight.size()) {
      double squares = 0;
      for (std::size_t i = 0; i < weight.size(); ++i) squares += x[first + i] * x[first + i];
      const double rms = std::sqrt(squares / static_cast<double>(weight.size()) + norm.epsilon);
      for (std::size_t i = 0; i < weight.size(); ++i) {
        y[first + i] = x[first + i] / rms * (norm.weight_offset + weight[i]);
      }
    }
  }

  std::vector<double> x;
  std::vector<double> y;
};

/// The share of a norm's result that its arithmetic in fp32 may get wrong.
constexpr double norm_error = 64 * roundoff<float>;

/// Expects `matrix` to hold these numbers, each with this relative error and then one rounding.
template <typename T>
void expect_rounded(const Matrix<T>& matrix, const std::vector<double>& exact, double error) {
  EXPECT_TRUE(agrees(matrix, [&](int row, int col) {
    const double value = exact[row * matrix.cols + col];
    return Expected{value, std::abs(value) * error}.rounded<T>();
  }));
}

/// Expects each scale to map its block's amax to 448, and each value to be the nearest e4m3.
void expect_quantized(const Matrix<e4m3>& values, const Matrix<float>& scales, int block_rows,
                      const std::vector<double>& exact) {
  std::vector<double> amax(scales.rows * scales.cols);
  const auto amax_at = [&](int row, int col) -> double& {
    return amax[row / block_rows * scales.cols + col / 128];
  };
  for (int row = 0; row < values.rows; ++row) {
    for (int col = 0; col < values.cols; ++col) {
      amax_at(row, col) = std::max(amax_at(row, col), std::abs(exact[row * values.cols + col]));
    }
  }
  EXPECT_TRUE(agrees(scales, [&](int row, int col) {
    const double scale = amax[row * scales.cols + col] / 448;
    return Expected{scale, scale * norm_error};
  }));
  EXPECT_TRUE(agrees(values, [&](int row, int col) {
    const double value = exact[row * values.cols + col] / amax_at(row, col) * 448;
    return Expected{value, std::abs(value) * (0x1p-4 + norm_error) + 0x1p-10};
  }));
}

class LibraryNorms : public LibraryOnGpu {
 protected:
  template <typename T>
  Norm<T> norm_for(const NormCase& test) {
    Norm<T> norm{random<T>(1, test.cols), 0.01F, test.weight_offset};
    if (test.residual) {
      norm.residual = random<T>(test.rows, test.cols, test.gap);
      norm.new_residual = blank<T>(test.rows, test.cols, test.gap);
    }
    return norm;
  }

  Matrix<float> scales_for(int rows, int cols) {
    const int blocks = (cols + 127) / 128;
    return column_major(blank<float>(blocks, rows).data, rows, blocks);
  }

  template <typename T>
  void check_norm(const NormCase& test, bool in_place = false) {
    SCOPED_TRACE(test.text());
    const auto hidden = random<T>(test.rows, test.cols, test.gap);
    Norm<T> norm = norm_for<T>(test);
    const auto out = in_place ? hidden : blank<T>(test.rows, test.cols, test.gap);
    if (in_place && test.residual) {
      norm.residual = norm.new_residual = random<T>(test.rows, test.cols, test.gap);
    }
    const ExactNorm exact(hidden, norm);
    ASSERT_TRUE(ran(rmsnorm(hidden, norm, out)));
    expect_rounded(out, exact.y, norm_error);
    expect_rounded(norm.new_residual, exact.x, roundoff<float>);
  }

  template <typename T>
  void check_norm_to_fp8(const NormCase& test) {
    SCOPED_TRACE(test.text());
    const auto hidden = random<T>(test.rows, test.cols, test.gap);
    const Norm<T> norm = norm_for<T>(test);
    const auto values = blank<e4m3>(test.rows, test.cols, 2 * test.gap);
    const auto scales = scales_for(test.rows, test.cols);
    ASSERT_TRUE(ran(rmsnorm_quantize(hidden, norm, values, scales)));
    const ExactNorm exact(hidden, norm);
    expect_quantized(values, scales, 1, exact.y);
    expect_rounded(norm.new_residual, exact.x, roundoff<float>);
  }

  /// Quantises the result of a norm that may still be running.
  template <typename T>
  void check_quantizer(int rows, int cols, Blocks blocks) {
    const int block_rows = blocks == Blocks::weights ? 128 : 1;
    const auto x = blank<T>(rows, cols);
    const auto values = blank<e4m3>(rows, cols);
    const auto scales = scales_for((rows + block_rows - 1) / block_rows, cols);
    const Norm<T> norm = norm_for<T>({rows, cols});
    const Context pdl{.pdl = true};
    ASSERT_TRUE(rmsnorm(random<T>(rows, cols), norm, x, pdl).ok());
    ASSERT_TRUE(ran(quantize(x, blocks, values, scales, pdl)));
    expect_quantized(values, scales, block_rows, values_of(x));
  }
};

TEST_F(LibraryNorms, AgreeWithFp64) {
  for (const NormCase& test : norm_cases()) {
    check_norm<fp16>(test);
    check_norm<bf16>(test);
    check_norm<float>(test);
  }
}

TEST_F(LibraryNorms, WorkInPlace) {
  for (const NormCase& test : {NormCase{3, 46}, {2, 2048, true, 1}, {1, 32776, true, 1}}) {
    check_norm<bf16>(test, true);
    check_norm<float>(test, true);
  }
}

TEST_F(LibraryNorms, AddTheOffsetInFp32) {
  // In bf16, 1 + 2⁻⁸ is 1, and 1.5 · 1 is 1.5. The exact product rounds to the next number up.
  const auto x = filled<bf16>(1, 8, 0.0F);
  x.data[0] = 3;  // The root of 9/8 + 23/8 is 2.
  ASSERT_TRUE(ran(rmsnorm(x, {filled<bf16>(1, 8, 0x1p-8F), 23.0F / 8, 1}, x)));
  EXPECT_EQ(float(x.data[0]), 1.5F + 0x1p-7F);
}

TEST_F(LibraryNorms, KeepTheSignOfZero) {
  for (const bool in_weight : {false, true}) {
    const auto x = filled<fp16>(1, 8, 1.0F);
    const auto weight = filled<fp16>(1, 8, 1.0F);
    (in_weight ? weight : x).data[1] = -0.0F;
    ASSERT_TRUE(ran(rmsnorm(x, {weight}, x)));
    EXPECT_TRUE(std::signbit(float(x.data[1])));
  }
}

TEST_F(LibraryNorms, QuantiseTheirResult) {
  LADDER_NEED_GPU(.oldest = 89);
  for (const NormCase& test : norm_cases()) {
    check_norm_to_fp8<fp16>(test);
    check_norm_to_fp8<bf16>(test);
  }
}

TEST_F(LibraryNorms, AQuantiserWaitsForTheKernelBeforeIt) {
  LADDER_NEED_GPU(.oldest = 89);
  for (const Blocks blocks : {Blocks::activations, Blocks::weights}) {
    for (const int cols : {131, 144}) {
      check_quantizer<fp16>(130, cols, blocks);
      check_quantizer<bf16>(130, cols, blocks);
    }
  }
}

TEST_F(LibraryNorms, AtModelSizes) {
  check_norm<bf16>({600, 4096});
  check_norm<fp16>({600, 2304, true, 1}, true);
  check_norm<float>({600, 3072, true, 1});
  LADDER_NEED_GPU(.oldest = 89);
  check_norm_to_fp8<fp16>({600, 4096, false, 1});
  check_quantizer<fp16>(600, 4096, Blocks::activations);
}

TEST_F(LibraryRefuses, ANormWithBadOptions) {
  const auto x = matrix<fp16>(4, 8);
  const auto weight = matrix<fp16>(1, 8);
  expect(rmsnorm(x, {weight, 0, NAN}, x), "offset must be finite");
  expect(rmsnorm(x, {weight, 0, 0, matrix<fp16>(3, 8)}, x), "the same shape");
  expect(rmsnorm(x, {weight, 0, 0, {nullptr, 4, 8, 8}}, x), "null pointer");
  expect(rmsnorm(x, {weight, 0, 0, {}, x}, x), "the two outputs overlap");
  expect(rmsnorm(x, {weight}, row_major(x.data + 8, 4, 8)), "overlaps an input");
  expect(add_rmsnorm(x, {}, weight, 0, x), "the same shape");

  const auto values = matrix<e4m3>(4, 8);
  const auto scales = matrix<float>(4, 1);
  expect(rmsnorm_quantize(x, {weight}, values, matrix<float>(1, 4)), "one scale for each block");
  expect(quantize(x, Blocks::weights, values, scales), "one scale for each block");
  // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): that is the mistake.
  expect(quantize(x, static_cast<Blocks>(2), values, scales), "neither");
  const auto y = matrix<bf16>(4, 8);
  expect(add_rmsnorm_quantize(y, {}, matrix<bf16>(1, 8), 0, values, scales), "the same shape");
}

}  // namespace
}  // namespace kernel_ladder
