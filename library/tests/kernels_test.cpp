#include "kernel_ladder/kernels.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <vector>

#include "fixtures.hpp"

namespace kernel_ladder {
namespace {

using testing::Each;
using testing::FloatNear;

TEST_F(LibraryRefuses, SizesThatDisagreeOrDoNotFit) {
  const auto a = matrix<fp16>(4, 8);
  const auto c = matrix<fp16>(4, 4);
  expect(gemm(a, matrix<fp16>(4, 16), c), "differ in K");
  expect(gemm(a, matrix<fp16>((1LL << 32) + 4, 8), c), "above 2^31-1");
  expect(gemm(a, matrix<fp16>(-4, 8), c), "negative");
  expect(gemm(a, matrix<fp16>(8, 4, Order::column_major), c), "differ in K");
  EXPECT_EQ(gemm_workspace_bytes(a, matrix<fp16>(4, 17), c), 0U);
  EXPECT_EQ(gemm_workspace_bytes(a, matrix<fp16>(-4, 8), c), 0U);
  EXPECT_EQ(gemm_fp8_workspace_bytes(-1, 8, 8), 0U);
}

TEST_F(LibraryRefuses, AnOrderThatTheKernelDoesNotTake) {
  const auto a = matrix<bf16>(4, 4);
  const auto c = matrix<bf16>(4, 4);
  const auto by_columns = matrix<bf16>(4, 4, Order::column_major);
  expect(gemm(by_columns, a, c), "may be column-major");
  expect(gemm(a, a, by_columns), "may be column-major");
  EXPECT_EQ(gemm_workspace_bytes(by_columns, a, c), 0U);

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
  EXPECT_EQ(gemm_workspace_bytes(Matrix<const fp16>{}, {}, {}), 0U);
  EXPECT_TRUE(add_rmsnorm(Matrix<const bf16>{}, {}, {nullptr, 1, 0}, 0, {}).ok());
}

TEST_F(LibraryOnGpu, ReadsAColumnMajorB) {
  const auto weights = filled<bf16>(24, 24);  // K×N, and square, so only the values show the order.
  for (int i = 0; i < 24 * 24; ++i) weights.data[i] = static_cast<float>(i % 24 == 1);
  const auto c = filled<bf16>(1, 24);
  ASSERT_TRUE(gemm(filled<bf16>(1, 24, 1.0F), column_major(weights.data, 24, 24), c).ok());
  std::vector<float> expected(24);
  expected[1] = 24;
  EXPECT_EQ(read(c), expected);
}

TEST_F(LibraryOnGpu, UsesTheWorkspaceThatItAsksForAndWorksWithout) {
  LADDER_NEED_GPU(.oldest = 90, .newest = 90);
  constexpr int size = 2048;
  constexpr int k = 1027;
  const auto a = filled<fp16>(size, k, 1.0F);
  const auto b = filled<fp16>(size, k, 1.0F);
  const auto c = filled<fp16>(size, size);
  EXPECT_EQ(gemm_workspace_bytes(row_major(a.data, size, 1024), row_major(b.data, size, 1024), c),
            0U);
  for (const auto& weights : {b, column_major(b.data, size, k)}) {
    const std::size_t bytes = gemm_workspace_bytes(a, weights, c);
    ASSERT_GT(bytes, 0U);
    for (const std::size_t lent : {bytes, bytes / 2, std::size_t{0}}) {
      char* workspace = filled<char>(1, static_cast<int>(2 * bytes), 7).data;
      const auto untouched = [](char byte) { return byte == 7; };
      std::fill_n(c.data, size * size, fp16(0.0F));
      ASSERT_TRUE(gemm(a, weights, c, {.workspace = workspace, .workspace_bytes = lent}).ok());
      EXPECT_EQ(std::ranges::count(read(c), k), size * size);
      EXPECT_TRUE(std::all_of(workspace + lent, workspace + 2 * bytes, untouched));
      EXPECT_TRUE(lent < bytes || !std::all_of(workspace, workspace + bytes, untouched));
    }
  }
}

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

TEST_F(LibraryOnGpu, RepacksUnalignedFp8IfItHasAWorkspace) {
  LADDER_NEED_GPU(.oldest = 90, .newest = 90);
  constexpr int size = 72;
  constexpr int k = 131;
  const auto ones = filled<e4m3>(size, k);
  std::memset(static_cast<void*>(ones.data), 0x38, std::size_t{size} * k);  // The code of 1.
  const auto a_scale = filled<float>(size, 2, 1.0F);
  const auto b_scale = filled<float>(1, 2, 1.0F);
  const auto aligned = row_major(ones.data, size, 128);
  EXPECT_EQ(gemm_fp8_repack_bytes(aligned, aligned), 0U);
  EXPECT_EQ(gemm_fp8_repack_bytes(column_major(ones.data, k, size), ones), 0U);
  const std::size_t bytes = gemm_fp8_repack_bytes(ones, ones);
  ASSERT_EQ(bytes, 2U * size * 256);
  for (const std::size_t lent : {bytes, bytes - 1, std::size_t{0}}) {
    char* workspace = filled<char>(1, static_cast<int>(2 * bytes), 7).data;
    const auto c = filled<bf16>(size, size);
    const Context context{.workspace = workspace, .workspace_bytes = lent};
    ASSERT_TRUE(gemm_fp8(ones, ones, a_scale, b_scale, c, Precision::fast, context).ok());
    EXPECT_THAT(read(c), Each(k));
    EXPECT_EQ(workspace[0], lent == bytes ? 0x38 : 7);
    EXPECT_EQ(std::count(workspace + bytes, workspace + 2 * bytes, 7), bytes);
  }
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
