/// @file
/// The installed header's `grouped_gemm` and `grouped_gemm_fp8`, against fp64.

#include <limits>

#include "exact_product.hpp"

namespace kernel_ladder {
namespace {

/// A GroupedShape holds the sizes of C and K, the groups' ends, and the elements that follow each
/// row of an operand. On Hopper, rows that do not start on 16 bytes take the portable kernel.
struct GroupedShape {
  int m;
  int n;
  int k;
  std::vector<std::int32_t> ends;
  Gate gate = Gate::none;
  int gap = 0;

  [[nodiscard]] int experts() const { return static_cast<int>(ends.size()); }
  [[nodiscard]] int rows_of_b() const { return gate == Gate::none ? n : 2 * n; }
  [[nodiscard]] float largest_weight() const { return 4 / std::sqrt(1.0F + float(k)); }

  /// Returns the first expert whose end lies past this row, or `experts()` if there is none.
  [[nodiscard]] int expert_of(int row) const {
    return int(std::ranges::find_if(ends, [&](int end) { return row < end; }) - ends.begin());
  }
};

/// Views a matrix as `count` matrices of `rows` rows, one below the other.
template <typename T>
Stack<T> as_stack(const Matrix<T>& all, int count, int rows) {
  return {{all.data, rows, all.cols, all.stride}, count, rows * all.stride};
}

template <typename T>
Matrix<T> matrix_of(const Stack<T>& stack, int index) {
  Matrix<T> matrix = stack.first;
  matrix.data += index * stack.step;
  return matrix;
}

class LibraryGrouped : public LibraryProduct {
 protected:
  void SetUp() override { LADDER_NEED_GPU(.oldest = 80); }

  std::int32_t* on_gpu(const std::vector<std::int32_t>& ends) {
    std::int32_t* data = filled<std::int32_t>(1, std::max(int(ends.size()), 1)).data;
    std::ranges::copy(ends, data);
    return data;
  }

  /// Compares C with the product in `exact`, whose B has all the experts' weights.
  template <typename T>
  static void expect_product(const GroupedShape& shape, const ExactProduct& exact,
                             const Matrix<T>& c) {
    const Epilogue<T> epilogue{.gate = shape.gate};
    const auto expected = [&](int row, int col) {
      const int expert = shape.expert_of(row);
      if (expert == shape.experts()) return Expected{0};
      const int weights_row = expert * shape.rows_of_b() + col;
      return exact.element(epilogue, shape.n, row, weights_row).template rounded<T>();
    };
    EXPECT_TRUE(agrees(c, expected, shape.m * shape.n / 4000 | 1))
        << shape.m << "x" << shape.n << "x" << shape.k << " with a gap of " << shape.gap;
  }

  template <typename T>
  void check(const GroupedShape& shape) {
    const auto& [m, n, k, ends, gate, gap] = shape;
    const auto a = random<T>(m, k, gap);
    const auto b = random<T>(shape.experts() * shape.rows_of_b(), k, gap, shape.largest_weight());
    const auto c = blank<T>(m, n, gap);
    ASSERT_TRUE(ran(grouped_gemm(a, as_stack(b, shape.experts(), shape.rows_of_b()), on_gpu(ends),
                                 gate, c, {.pdl = gate != Gate::none})));
    expect_product(shape, {values_of(a), values_of(b), std::size_t(k), 0x1p-17}, c);
  }

  void check_fp8(const GroupedShape& shape) {
    const auto& [m, n, k, ends, gate, gap] = shape;
    const int experts = shape.experts();
    const int rows = shape.rows_of_b();
    const int row_blocks = (rows + 127) / 128;
    const int k_blocks = (k + 127) / 128;
    const auto a = blank<e4m3>(m, k, gap);
    const auto a_scale = gate == Gate::none
                             ? blank<float>(m, k_blocks)
                             : column_major(blank<float>(k_blocks, m).data, m, k_blocks);
    const auto b = as_stack(blank<e4m3>(experts * rows, k, gap), experts, rows);
    const auto b_scale = row_major_stack(blank<float>(experts * row_blocks, k_blocks).data, experts,
                                         row_blocks, k_blocks);
    ExactProduct exact{quantized(a, a_scale, Blocks::activations, 1),
                       {},
                       std::size_t(k),
                       0x1p-6 / std::sqrt(1.0 + k)};
    for (int e = 0; e < experts; ++e) {
      // Neighbouring experts get different scales, so that a wrong one shows.
      const auto weights = quantized(matrix_of(b, e), matrix_of(b_scale, e), Blocks::weights,
                                     shape.largest_weight() / float(1 + e % 3));
      exact.b.insert(exact.b.end(), weights.begin(), weights.end());
    }
    const auto c = blank<bf16>(m, n, gap);
    ASSERT_TRUE(ran(grouped_gemm_fp8(a, b, a_scale, b_scale, on_gpu(ends), gate, c)));
    expect_product(shape, exact, c);
  }
};

TEST_F(LibraryGrouped, In16Bits) {
  check<bf16>({21, 40, 72, {3, 3, 19}, Gate::none, 8});
  check<fp16>({21, 24, 64, {0, 17, 21}, Gate::silu});
  check<fp16>({140, 23, 35, {1, 138}, Gate::none, 2});
  check<bf16>({19, 70, 131, {18, 19}, Gate::gelu_tanh});
}

TEST_F(LibraryGrouped, InFp8) {
  LADDER_NEED_GPU(.oldest = 89);
  check_fp8({7, 24, 144, {2, 2, 6}});
  check_fp8({5, 128, 32, {1, 5}, Gate::silu});
  check_fp8({20, 23, 131, {2, 19}});
  check_fp8({5, 128, 19, {1, 5}, Gate::gelu_tanh});
}

TEST_F(LibraryGrouped, GivesAnyEndsAMeaning) {
  constexpr std::int32_t most = std::numeric_limits<std::int32_t>::max();
  for (const int gap : {0, 1}) {
    check<bf16>({9, 8, 8, {-most, 5, 2, 7, most, 8}, Gate::none, gap});
    check<bf16>({9, 8, 8, {0, -1}, Gate::none, gap});
  }
}

TEST_F(LibraryGrouped, TakesExpertsThatArePaddedSharedOrInterleaved) {
  constexpr int n = 24;
  constexpr int k = 16;
  const GroupedShape shape{9, n, k, {2, 5, 9}};
  const auto a = random<bf16>(shape.m, k, 0);
  bf16* weights = random<bf16>(4 * n, k, 0, shape.largest_weight()).data;
  for (const auto& [stride, step] : {std::pair{k, n * k + 8}, {k, n * k + 3}, {k, 0}, {3 * k, k}}) {
    const Stack<bf16> b{{weights, n, k, stride}, shape.experts(), step};
    ExactProduct exact{values_of(a), {}, std::size_t(k), 0x1p-17};
    for (int e = 0; e < shape.experts(); ++e) {
      std::ranges::copy(values_of(matrix_of(b, e)), std::back_inserter(exact.b));
    }
    const auto c = blank<bf16>(shape.m, n, 0);
    ASSERT_TRUE(ran(grouped_gemm(a, b, on_gpu(shape.ends), Gate::none, c)));
    expect_product(shape, exact, c);
  }
}

TEST_F(LibraryGrouped, GivesZerosWithoutExpertsOrWithoutK) {
  check<fp16>({3, 8, 8, {}});
  check<fp16>({3, 8, 0, {1, 3}, Gate::silu});
}

std::vector<std::int32_t> uneven_ends() { return {1, 1, 40, 700, 717, 1000, 1000, 1090}; }

TEST_F(LibraryGrouped, In16BitsAtModelSizes) {
  for (const int gap : {0, 1}) {
    check<bf16>({1100, 1032, 520, uneven_ends(), Gate::none, gap});
    check<fp16>({1100, 264, 768, uneven_ends(), Gate::silu, gap});
  }
}

TEST_F(LibraryGrouped, InFp8AtModelSizes) {
  LADDER_NEED_GPU(.oldest = 89);
  for (const int gap : {0, 1}) {
    check_fp8({1100, 1032, 528, uneven_ends(), Gate::none, gap});
    check_fp8({1100, 256, 768, uneven_ends(), Gate::silu, gap});
  }
}

TEST_F(LibraryRefuses, GroupsThatBreakARule) {
  const auto a = matrix<bf16>(4, 8);
  const auto b = row_major_stack(matrix<bf16>(12, 8).data, 2, 6, 8);
  const auto c = matrix<bf16>(4, 6);
  const std::int32_t* ends = matrix<std::int32_t>(1, 2).data;
  const auto with = [&](const Stack<bf16>& experts) {
    return grouped_gemm(a, experts, ends, Gate::none, c);
  };
  expect(with(row_major_stack(b.first.data, 2, 6, 7)), "differ in K");
  expect(with(row_major_stack(b.first.data, 2, 5, 8)), "differ in N");
  expect(with(row_major_stack(b.first.data, 2, 1LL << 40, 1LL << 40)), "above 2^31-1");
  expect(with({b.first, (1LL << 32) + 2, b.step}), "count that is negative or above 2^31-1");
  expect(with({b.first, -1, b.step}), "count that is negative");
  expect(with({b.first, 2, -b.step}), "negative");
  expect(with({column_major(b.first.data, 6, 8), 2, b.step}), "must be row-major");
  expect(grouped_gemm(column_major(a.data, 4, 8), b, ends, Gate::none, c), "may be column-major");
  expect(grouped_gemm(a, b, nullptr, Gate::none, c), "null pointer");
  expect(grouped_gemm(a, b, ends, Gate::silu, c), "two rows for each column");
  expect(grouped_gemm(a, b, ends, unnamed_gate, row_major(c.data, 4, 3)), "that are named");
  expect(grouped_gemm(a, b, ends, Gate::none, row_major(b.first.data + b.step, 4, 6)), "overlaps");
}

TEST_F(LibraryRefuses, GroupsWhoseScalesDoNotFit) {
  const auto a = matrix<e4m3>(4, 8);
  const auto b = row_major_stack(matrix<e4m3>(512, 8).data, 2, 256, 8);
  const auto a_scale = matrix<float>(4, 1);
  float* scales = matrix<float>(4, 1).data;
  const std::int32_t* ends = matrix<std::int32_t>(1, 2).data;
  bf16* c = matrix<bf16>(4, 256).data;
  const auto with = [&](const Stack<float>& b_scale, Gate gate, int n) {
    return grouped_gemm_fp8(a, b, a_scale, b_scale, ends, gate, row_major(c, 4, n));
  };
  expect(with(row_major_stack(scales, 1, 2, 1), Gate::none, 256), "a matrix for each expert");
  expect(with(row_major_stack(scales, 2, 1, 1), Gate::none, 256), "scale");
  expect(with({column_major(scales, 2, 1), 2, 2}, Gate::none, 256), "must be row-major");
  expect(with(row_major_stack(scales, 2, 2, 1), Gate::silu, 64), "multiple of 128");
  expect(with(row_major_stack(scales, 2, 2, 1), unnamed_gate, 128), "that are named");
}

}  // namespace
}  // namespace kernel_ladder
