/// @file
/// What the tests of the installed header share: their operands, and a comparison with fp64.
#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <random>
#include <vector>

#include "common/tests/needs_gpu.hpp"
#include "kernel_ladder/kernels.hpp"

namespace kernel_ladder {

/// One rounding to `T` changes a normal number by at most this share of it.
template <typename T>
constexpr double roundoff = std::is_same_v<T, bf16>   ? 0x1p-8
                            : std::is_same_v<T, fp16> ? 0x1p-11
                                                      : 0x1p-24;

/// Returns an element of a matrix in either order.
template <typename T>
T& at(const Matrix<T>& matrix, std::int64_t row, std::int64_t col) {
  return matrix.data[matrix.order == Order::row_major ? row * matrix.stride + col
                                                      : col * matrix.stride + row];
}

/// Returns the number that an element stands for.
template <typename T>
double value_of(T element) {
  return static_cast<float>(element);
}

inline double value_of(e4m3 code) {
  const int exponent = code.bits >> 3 & 15;
  const int fraction = code.bits & 7;
  if (exponent == 15 && fraction == 7) return NAN;
  const double size =
      exponent == 0 ? std::ldexp(fraction, -9) : std::ldexp(8 + fraction, exponent - 10);
  return code.bits < 128 ? size : -size;
}

/// Returns a matrix's numbers, row by row.
template <typename T>
std::vector<double> values_of(const Matrix<T>& matrix) {
  std::vector<double> values(matrix.rows * matrix.cols);
  double* next = values.data();
  for (int row = 0; row < matrix.rows; ++row) {
    for (int col = 0; col < matrix.cols; ++col) *next++ = value_of(at(matrix, row, col));
  }
  return values;
}

/// An Expected is an exact result, and how far from it a right kernel may be.
struct Expected {
  double value;
  double error = 0;

  /// Returns the same with one more rounding to `T`, which may give a subnormal fp16.
  template <typename T>
  [[nodiscard]] Expected rounded() const {
    const double subnormal = std::is_same_v<T, fp16> ? 0x1p-25 : 0;
    return {value, error + (std::abs(value) + error) * roundoff<T> + subnormal};
  }
};

/// Returns whether every `step`-th element is as `expected(row, col)` says, none is NaN, and the
/// gaps between a row-major matrix's rows are still NaN.
template <typename T, typename Function>
testing::AssertionResult agrees(const Matrix<T>& matrix, const Function& expected, int step = 1) {
  const auto width = matrix.order == Order::row_major ? matrix.stride : matrix.cols;
  for (int row = 0; row < matrix.rows; ++row) {
    for (int col = 0; col < width; ++col) {
      const double found = value_of(at(matrix, row, col));
      const bool inside = col < matrix.cols;
      const bool compared = inside && (row * matrix.cols + col) % step == 0;
      if (!compared && std::isnan(found) != inside) continue;
      const Expected right = inside ? expected(row, col) : Expected{NAN};
      if (std::abs(found - right.value) <= right.error) continue;
      return testing::AssertionFailure() << "(" << row << ", " << col << ") is " << found
                                         << ", not " << right.value << " within " << right.error;
    }
  }
  return testing::AssertionSuccess();
}

/// A refusal comes before any access, so these need no GPU.
class LibraryRefuses : public testing::Test {
 protected:
  template <typename T>
  Matrix<T> matrix(std::int64_t rows, std::int64_t cols, Order order = Order::row_major) {
    T* data = reinterpret_cast<T*>(memory_.at(used_++).data());
    return order == Order::row_major ? row_major(data, rows, cols) : column_major(data, rows, cols);
  }

  static void expect(const Status& status, const char* rule) {
    // Only a GPU of the wrong architecture gives this code before the arguments are checked.
    if (status.code == Status::Code::unsupported) GTEST_SKIP() << status.message;
    EXPECT_EQ(status.code, Status::Code::refused);
    EXPECT_THAT(status.message, testing::HasSubstr(rule));
  }

 private:
  alignas(16) std::array<std::array<char, 4096>, 8> memory_{};
  int used_ = 0;
};

/// These run on a GPU, and those of suites that derive from it on the emulator too.
class LibraryOnGpu : public testing::Test {
 protected:
  void SetUp() override { LADDER_NEED_GPU(); }
  void TearDown() override {
    for (void* data : allocations_) cudaFree(data);
  }

  template <typename T>
  Matrix<T> filled(int rows, int cols, T value = {}) {
    void*& data = allocations_.emplace_back();
    EXPECT_EQ(cudaMallocManaged(&data, sizeof(T) * rows * cols), cudaSuccess);
    std::fill_n(static_cast<T*>(data), rows * cols, value);
    return row_major(static_cast<T*>(data), rows, cols);
  }

  template <typename T>
  static std::vector<float> read(const Matrix<T>& matrix) {
    EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
    return {matrix.data, matrix.data + matrix.rows * matrix.cols};
  }

  /// Returns a matrix whose every bit is set, which is NaN in each type, with `gap` more such
  /// elements after each row.
  template <typename T>
  Matrix<T> blank(int rows, int cols, int gap = 0) {
    const int bytes = static_cast<int>(sizeof(T)) * rows * (cols + gap);
    auto* data = filled<std::uint8_t>(1, std::max(bytes, 1), 0xff).data;
    return {reinterpret_cast<T*>(data), rows, cols, cols + gap};
  }

  /// Returns a blank matrix whose elements are then drawn from −`most` to `most`.
  template <typename T>
  Matrix<T> random(int rows, int cols, int gap = 0, float most = 1) {
    const Matrix<T> matrix = blank<T>(rows, cols, gap);
    std::uniform_real_distribution<float> draw(-most, most);
    for (int row = 0; row < rows; ++row) {
      for (int col = 0; col < cols; ++col) at(matrix, row, col) = T(draw(engine_));
    }
    return matrix;
  }

  /// Returns whether the call was queued and ran.
  static testing::AssertionResult ran(const Status& status) {
    if (!status.ok()) return testing::AssertionFailure() << status.message;
    const cudaError_t error = cudaDeviceSynchronize();
    return testing::AssertionResult(error == cudaSuccess) << cudaGetErrorString(error);
  }

 private:
  std::minstd_rand engine_{
      1};  // NOLINT(cert-msc32-c,cert-msc51-cpp): every run tests the same values.
  std::vector<void*> allocations_;
};

}  // namespace kernel_ladder
