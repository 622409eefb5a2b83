/// @file
/// The installed header's `linear` and `linear_fp8`, against fp64.

#include "exact_product.hpp"

namespace kernel_ladder {
namespace {

/// A LinearShape holds the sizes of C and K, and the elements that follow each row of an operand.
struct LinearShape {
  int m;
  int n;
  int k;
  int gap = 0;
};

/// Extras says what an epilogue has.
struct Extras {
  const char* name;
  bool bias = false;
  bool residual = false;
  Gate gate = Gate::none;

  [[nodiscard]] int rows_of_b(int n) const { return gate == Gate::none ? n : 2 * n; }
};

constexpr std::array<Extras, 6> every_epilogue{{{"plain"},
                                                {"bias", true},
                                                {"residual", false, true},
                                                {"bias and residual", true, true},
                                                {"SwiGLU", false, false, Gate::silu},
                                                {"GeGLU", false, false, Gate::gelu_tanh}}};

class LibraryLinear : public LibraryProduct {
 protected:
  template <typename T>
  Epilogue<T> epilogue_for(const Extras& extras, const LinearShape& shape) {
    return {extras.bias ? random<T>(1, shape.n) : Matrix<T>{},
            extras.residual ? random<T>(shape.m, shape.n, shape.gap) : Matrix<T>{}, extras.gate};
  }

  /// Lends exactly this many bytes, so that the emulator sees any access past them.
  Context with_workspace(std::size_t bytes) {
    void* workspace = bytes == 0 ? nullptr : blank<char>(1, static_cast<int>(bytes)).data;
    return {.workspace = workspace, .workspace_bytes = bytes};
  }

  static testing::Message describe(const LinearShape& shape, const Extras& extras) {
    return testing::Message() << shape.m << "x" << shape.n << "x" << shape.k << ", " << extras.name;
  }

  /// Checks every epilogue at this shape.
  template <typename T>
  void check(const LinearShape& shape, Order order = Order::row_major) {
    const auto [m, n, k, gap] = shape;
    const auto a = random<T>(m, k, gap);
    const float most = 4 / std::sqrt(1.0F + static_cast<float>(k));  // Products stay near 1.
    Matrix<T> b =
        order == Order::row_major ? random<T>(2 * n, k, gap, most) : random<T>(k, 2 * n, gap, most);
    b = {b.data, 2 * n, k, b.stride, order};
    // Tensor cores truncate their accumulators, and the fp32 product rounds.
    const double error = std::is_same_v<T, float> ? 0x1p-20 : 0x1p-17;
    const ExactProduct exact{values_of(a), values_of(b), static_cast<std::size_t>(k), error};
    for (const Extras& extras : every_epilogue) {
      SCOPED_TRACE(describe(shape, extras) << (order == Order::row_major ? "" : ", KxN"));
      b.rows = extras.rows_of_b(n);
      const Epilogue<T> epilogue = epilogue_for<T>(extras, shape);
      const auto c = blank<T>(m, n, gap);
      Context context = with_workspace(linear_workspace_bytes(a, b, epilogue, c));
      context.pdl = extras.residual;
      ASSERT_TRUE(ran(linear(a, b, epilogue, c, context)));
      EXPECT_TRUE(exact.gives(epilogue, c));
    }
  }

  /// Checks every epilogue that `linear_fp8` takes at this shape.
  template <typename T>
  void check_fp8(const LinearShape& shape, bool lend_workspace = true) {
    const auto [m, n, k, gap] = shape;
    const int k_blocks = (k + 127) / 128;
    const auto a = blank<e4m3>(m, k, gap);
    const auto a_scale = column_major(blank<float>(k_blocks, m).data, m, k_blocks);
    auto b = blank<e4m3>(2 * n, k, gap);
    auto b_scale = blank<float>((2 * n + 127) / 128, k_blocks);
    const ExactProduct exact{
        quantized(a, a_scale, Blocks::activations, 1),
        quantized(b, b_scale, Blocks::weights, 4 / std::sqrt(1.0F + static_cast<float>(k))),
        static_cast<std::size_t>(k),
        0x1p-6 / std::sqrt(1.0 + k)};  // With K terms near 1, that is the harness's 2⁻⁶·√K.
    for (const Extras& extras : every_epilogue) {
      if (extras.gate != Gate::none && n % 128 != 0) continue;
      SCOPED_TRACE(describe(shape, extras));
      b.rows = extras.rows_of_b(n);
      b_scale.rows = (b.rows + 127) / 128;
      const Epilogue<T> epilogue = epilogue_for<T>(extras, shape);
      const auto c = blank<T>(m, n, gap);
      Context context = with_workspace(lend_workspace ? gemm_fp8_repack_bytes(a, b) : 0);
      context.pdl = extras.residual;
      ASSERT_TRUE(ran(linear_fp8(a, b, a_scale, b_scale, epilogue, c, context)));
      EXPECT_TRUE(exact.gives(epilogue, c));
    }
  }
};

TEST_F(LibraryLinear, In16Bits) {
  for (const Order order : {Order::row_major, Order::column_major}) {
    check<bf16>({3, 40, 72, 8}, order);
    check<fp16>({17, 23, 35, 1}, order);
    check<bf16>({2, 9, 0}, order);
  }
}

TEST_F(LibraryLinear, InFp32) {
  check<float>({1, 37, 19, 1});  // Nothing is transposed.
  check<float>({3, 40, 36, 4});  // A and C are.
  check<float>({35, 9, 33});     // B is.
  check<float>({5, 7, 9, 1}, Order::column_major);
  for (const int m : {1, 2}) check<float>({m, 9, 0});
  check<float>({2, 9, 0}, Order::column_major);
}

TEST_F(LibraryLinear, InFp8) {
  LADDER_NEED_GPU(.oldest = 89);
  check_fp8<fp16>({3, 128, 144});
  check_fp8<bf16>({5, 23, 131, 1});
  check_fp8<fp16>({5, 23, 35, 1}, false);
  check_fp8<bf16>({2, 128, 0});
}

TEST_F(LibraryLinear, InFp32WithoutItsWorkspaceWritesNothing) {
  const auto a = random<float>(4, 8);
  const auto b = random<float>(8, 8);
  const auto c = filled<float>(4, 8, 7);
  const std::size_t bytes = linear_workspace_bytes(a, b, {}, c);
  const Context enough = with_workspace(bytes + 4);
  for (const Context& context :
       {Context{}, with_workspace(bytes - 1),
        Context{.workspace = b.data, .workspace_bytes = bytes},
        Context{.workspace = static_cast<char*>(enough.workspace) + 4, .workspace_bytes = bytes}}) {
    EXPECT_THAT(linear(a, b, {}, c, context).message, testing::HasSubstr("needs a workspace"));
    EXPECT_THAT(read(c), testing::Each(7));
  }
  EXPECT_EQ(linear_workspace_bytes(a, column_major(b.data, 8, 8), {}, c), 0U);
  EXPECT_EQ(linear_workspace_bytes(row_major(a.data, 1, 8), b, {}, row_major(c.data, 1, 8)), 0U);
}

TEST_F(LibraryLinear, In16BitsAtModelSizes) {
  for (const Order order : {Order::row_major, Order::column_major}) {
    check<bf16>({1, 1024, 2048}, order);
    check<fp16>({16, 256, 8192}, order);
    check<bf16>({200, 1536, 1024, 8}, order);
    check<fp16>({1100, 2056, 520}, order);
    check<bf16>({700, 1001, 515}, order);
  }
}

TEST_F(LibraryLinear, InFp32AtModelSizes) {
  check<float>({1, 1024, 1024});
  check<float>({64, 1024, 1023});
  check<float>({1024, 1024, 256});
  check<float>({2048, 2048, 64}, Order::column_major);
  check<float>({1408, 768, 128}, Order::column_major);
}

TEST_F(LibraryLinear, InFp8AtModelSizes) {
  LADDER_NEED_GPU(.oldest = 89);
  check_fp8<bf16>({1, 1024, 2048});
  check_fp8<fp16>({48, 512, 4096});
  check_fp8<fp16>({1100, 2048, 512});
  check_fp8<bf16>({700, 1001, 515});
  check_fp8<bf16>({300, 384, 515}, false);
}

/// Every `linear` has the same rules for its epilogue.
class LibraryRefusesAnEpilogue : public LibraryRefuses {
 protected:
  template <typename T>
  void check() {
    const auto a = matrix<T>(4, 8);
    const auto b = matrix<T>(6, 8);
    const auto c = matrix<T>(4, 6);
    const auto half = row_major(c.data, 4, 3);
    T* other = matrix<T>(4, 6).data;
    expect(linear(a, b, {.bias = row_major(other, 1, 5)}, c), "the bias must be one row");
    expect(linear(a, b, {.residual = row_major(other, 3, 6)}, c), "the same shape");
    expect(linear(a, b, {.residual = c}, c), "overlaps an input");
    expect(linear(a, b, {.residual = column_major(other, 4, 6)}, c), "may be column-major");
    expect(linear(a, b, {.gate = Gate::silu}, c), "two rows for each column");
    expect(linear(a, b, {.bias = row_major(other, 1, 3), .gate = Gate::silu}, half), "no bias");
    expect(linear(a, b, {.gate = unnamed_gate}, half), "none of those that are named");
    expect(linear(a, b, {}, half), "differ in N");
    expect(linear(a, row_major(b.data, 6, 7), {}, c), "differ in K");
    EXPECT_EQ(linear_workspace_bytes(a, b, {.gate = Gate::silu}, c), 0U);
  }
};

TEST_F(LibraryRefusesAnEpilogue, In16BitsAndInFp32) {
  check<bf16>();
  check<float>();
}

TEST_F(LibraryRefusesAnEpilogue, ThatGatesPartOfAnFp8Block) {
  expect(linear_fp8(matrix<e4m3>(4, 16), matrix<e4m3>(128, 16), matrix<float>(4, 1),
                    matrix<float>(1, 1), {.gate = Gate::silu}, matrix<fp16>(4, 64)),
         "multiple of 128");
}

TEST_F(LibraryRefusesAnEpilogue, WithAnUnnamedGateInFp8) {
  expect(linear_fp8(matrix<e4m3>(4, 16), matrix<e4m3>(256, 16), matrix<float>(4, 1),
                    matrix<float>(2, 1), {.gate = unnamed_gate}, matrix<fp16>(4, 128)),
         "none of those that are named");
}

}  // namespace
}  // namespace kernel_ladder
