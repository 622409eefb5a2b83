/// @file
/// A program written against the last release's header. It must compile, as C++17, and link.

#include <gtest/gtest.h>

#include "kernel_ladder/kernels.hpp"

namespace {

namespace kl = kernel_ladder;

template <typename T>
using In = kl::Matrix<const T>;

/// The call with no optional argument, then with all of them. Every matrix is column-major, which
/// each function refuses for its output before it needs a GPU.
template <typename Call>
void expect_refusals(const Call& call) {
  EXPECT_EQ(call().code, kl::Status::Code::refused);
  EXPECT_EQ(call(kl::Context{nullptr, false, nullptr, 0}).code, kl::Status::Code::refused);
}

template <typename T>
kl::Matrix<T> matrix() {
  return kl::column_major<T>(nullptr, 2, 2);
}

template <typename T>
void call_16_bit_functions() {
  const kl::Matrix<T> out = matrix<T>();
  const In<T> in = out;
  expect_refusals([&](auto... context) { return kl::gemm(in, in, out, context...); });
  expect_refusals(
      [&](auto... context) { return kl::add_rmsnorm(in, in, in, 1e-5F, out, out, context...); });
  EXPECT_FALSE(kl::add_rmsnorm(in, in, in, 1e-5F, out).ok());
}

template <typename T>
void call_fp8_product(kl::Precision precision) {
  const In<T> values = matrix<T>();
  const In<float> scales = matrix<float>();
  expect_refusals([&](auto... context) {
    return kl::gemm_fp8(values, values, scales, scales, matrix<kl::bf16>(), precision, context...);
  });
}

TEST(ReleasedHeader, HasEveryFunction) {
  call_16_bit_functions<kl::fp16>();
  call_16_bit_functions<kl::bf16>();
  call_fp8_product<kl::e4m3>(kl::Precision::fast);
  call_fp8_product<kl::e4m3fnuz>(kl::Precision::precise);
  EXPECT_GE(kl::gemm_fp8_workspace_bytes(1, 1, 8), 32U);

  const In<kl::bf16> x = matrix<kl::bf16>();
  const auto values = matrix<kl::e4m3>();
  const auto scales = matrix<float>();
  expect_refusals(
      [&](auto... context) { return kl::quantize_activations(x, values, scales, context...); });
  expect_refusals(
      [&](auto... context) { return kl::quantize_weights(x, values, scales, context...); });
  expect_refusals([&](auto... context) {
    return kl::add_rmsnorm_quantize(x, x, x, 1e-5F, values, scales, {}, context...);
  });
  EXPECT_FALSE(kl::add_rmsnorm_quantize(x, x, x, 1e-5F, values, scales).ok());
}

TEST(ReleasedHeader, TypesHaveTheirMembersInOrder) {
  static_assert(std::is_same_v<kl::fp16, __half> && std::is_same_v<kl::bf16, __nv_bfloat16>);
  static_assert(sizeof(kl::e4m3) == 1 && kl::e4m3{7}.bits == 7 && kl::e4m3fnuz{7}.bits == 7);
  static_assert(int(kl::Status::Code::ok) == 0 && int(kl::Status::Code::refused) == 1 &&
                int(kl::Status::Code::unsupported) == 2 && int(kl::Status::Code::cuda_error) == 3);

  float data = 0;
  const kl::Matrix<float> view{&data, 2, 3, 4, kl::Order::column_major};
  EXPECT_TRUE(view.data == &data && view.rows == 2 && view.cols == 3 && view.stride == 4 &&
              view.order == kl::Order::column_major);
  const auto packed = kl::row_major(&data, 2, 3);
  EXPECT_TRUE(packed.stride == 3 && packed.order == kl::Order::row_major);

  const kl::Context context{nullptr, true, &data, 4};
  EXPECT_TRUE(context.stream == nullptr && context.pdl && context.workspace == &data &&
              context.workspace_bytes == 4);
  EXPECT_STREQ(kl::Status{}.message, "");
}

}  // namespace
