#include "kernel_ladder/kernels.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "common/tests/needs_gpu.hpp"

namespace kernel_ladder {
namespace {

using testing::Each;
using testing::FloatNear;
using testing::HasSubstr;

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
    EXPECT_THAT(status.message, HasSubstr(rule));
  }

 private:
  alignas(16) std::array<std::array<char, 4096>, 8> memory_{};
  int used_ = 0;
};

TEST_F(LibraryRefuses, SizesThatDisagreeOrDoNotFit) {
  const auto a = matrix<fp16>(4, 8);
  const auto c = matrix<fp16>(4, 4);
  expect(gemm(a, matrix<fp16>(4, 16), c), "differ in K");
  expect(gemm(a, matrix<fp16>((1LL << 32) + 4, 8), c), "above 2^31-1");
  expect(gemm(a, matrix<fp16>(-4, 8), c), "negative");
  EXPECT_EQ(gemm_fp8_workspace_bytes(-1, 8, 8), 0U);
}

TEST_F(LibraryRefuses, AnOrderThatTheKernelDoesNotTake) {
  const auto a = matrix<bf16>(4, 4);
  const auto c = matrix<bf16>(4, 4);
  expect(gemm(a, matrix<bf16>(4, 4, Order::column_major), c), "may be column-major");

  const auto rows = matrix<e4m3>(4, 4);
  const auto columns = matrix<e4m3>(4, 4, Order::column_major);
  const auto a_scale = matrix<float>(4, 1);
  const auto b_scale = matrix<float>(1, 1);
  expect(gemm_fp8(rows, columns, a_scale, b_scale, c, Precision::fast), "both be column-major");
  expect(gemm_fp8(rows, rows, a_scale, b_scale, c, Precision::precise), "both be column-major");
  expect(gemm_fp8(columns, columns, a_scale, b_scale, c, Precision::precise), "workspace");
}

TEST_F(LibraryRefuses, ScalesOfTheWrongShapeAndABadEpsilon) {
  const auto x = matrix<bf16>(4, 256);
  const auto weight = matrix<bf16>(1, 256);
  const auto values = matrix<e4m3>(4, 256);
  expect(add_rmsnorm(x, x, weight, -1, x), "epsilon");
  expect(quantize_activations(x, values, matrix<float>(2, 4)), "one scale for each block");
  expect(quantize_weights(x, values, matrix<float>(4, 2)), "one scale for each block");
}

TEST(Library, AnEmptyCallSucceeds) {
  EXPECT_TRUE(gemm(Matrix<const fp16>{}, {}, {}).ok());
  EXPECT_TRUE(add_rmsnorm(Matrix<const bf16>{}, {}, {nullptr, 1, 0}, 0, {}).ok());
}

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

 private:
  std::vector<void*> allocations_;
};

TEST_F(LibraryOnGpu, NormalisesInPlace) {
  const auto hidden = filled<fp16>(3, 46, 1.0F);
  const auto residual = filled<fp16>(3, 46, 2.0F);
  ASSERT_TRUE(add_rmsnorm(hidden, residual, filled<fp16>(1, 46, 5.0F), 16, hidden, residual).ok());
  EXPECT_THAT(read(hidden), Each(3));  // 3 / √(9 + 16) · 5
  EXPECT_THAT(read(residual), Each(3));
}

TEST_F(LibraryOnGpu, NormalisesQuantisesAndMultiplies) {
  LADDER_NEED_GPU(.oldest = 89);
  const auto hidden = filled<bf16>(4, 256, 1.0F);
  const auto residual = filled<bf16>(4, 256, 2.0F);
  const auto weight = filled<bf16>(1, 256, 5.0F);
  const auto dense = filled<bf16>(8, 256, 0.5F);
  const auto a = filled<e4m3>(4, 256);
  const auto b = filled<e4m3>(8, 256);
  const auto a_scale = column_major(filled<float>(2, 4).data, 4, 2);
  const auto b_scale = filled<float>(1, 2);
  const auto c = filled<bf16>(4, 8);

  const Status status = add_rmsnorm_quantize(hidden, residual, weight, 16, a, a_scale, residual);
  ASSERT_TRUE(status.ok()) << status.message;
  ASSERT_TRUE(quantize_weights(dense, b, b_scale).ok());
  ASSERT_TRUE(gemm_fp8(a, b, a_scale, b_scale, c, Precision::fast).ok());
  EXPECT_THAT(read(residual), Each(3));
  EXPECT_THAT(read(c), Each(FloatNear(256 * 3 * 0.5F, 2)));
}

TEST_F(LibraryOnGpu, AnInfinityStaysVisibleThroughTheFusedNorm) {
  LADDER_NEED_GPU(.oldest = 89);
  const auto b = filled<e4m3>(8, 256);
  const auto b_scale = filled<float>(1, 2);
  ASSERT_TRUE(quantize_weights(filled<bf16>(8, 256, 1.0F), b, b_scale).ok());
  for (const bool in_weight : {false, true}) {
    const auto hidden = filled<bf16>(2, 256, 1.0F);
    const auto weight = filled<bf16>(1, 256, 1.0F);
    (in_weight ? weight : hidden).data[0] = INFINITY;
    const auto a = filled<e4m3>(2, 256);
    const auto a_scale = filled<float>(2, 2);
    const auto c = filled<bf16>(2, 8);
    ASSERT_TRUE(add_rmsnorm_quantize(hidden, filled<bf16>(2, 256), weight, 0, a, a_scale).ok());
    ASSERT_TRUE(gemm_fp8(a, b, a_scale, b_scale, c, Precision::fast).ok());
    const std::vector<float> out = read(c);
    EXPECT_THAT(std::vector(out.begin(), out.begin() + 8), Each(testing::IsNan()));
    EXPECT_EQ(std::isnan(out.back()), in_weight);  // The second row has only the weight's infinity.
  }
}

}  // namespace
}  // namespace kernel_ladder
