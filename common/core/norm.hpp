/// @file
/// The arguments of a residual add followed by RMSNorm, and their checks.
#pragma once

#include <optional>

#include "common/core/fp8.hpp"

namespace ladder {

/// AddNorm holds the arguments of a residual add and an RMSNorm. For each row,
/// x = hidden + residual, and out = x · rsqrt(mean(x²) + epsilon) · weight. `T` is fp16 or bf16. To
/// work in place, an output may be the very same matrix as `hidden` or `residual`; any other
/// overlap is refused.
template <typename T>
struct AddNorm {
  Matrix<const T> hidden;
  Matrix<const T> residual;
  Matrix<const T> weight;  ///< A single row, with one weight for each column.
  Matrix<T> out;
  Matrix<T> new_residual = {};  ///< An optional output for x, which serving a model needs.
  float epsilon = 1e-5F;
};

/// AddNormToFp8 is an AddNorm whose result is quantised to FP8 in 1×128 blocks, so that
/// out ≈ values ∘ scales.
template <typename T>
struct AddNormToFp8 {
  Matrix<const T> hidden;
  Matrix<const T> residual;
  Matrix<const T> weight;
  Matrix<e4m3> values;
  Scales<float> scales;
  Matrix<T> new_residual = {};
  float epsilon = 1e-5F;
};

/// AddNormQuantize is the AddNormToFp8 that chapter 21 measures, from bf16.
using AddNormQuantize = AddNormToFp8<bf16>;

/// WithOptions gives an AddNorm or an AddNormToFp8 the two options that some models need. Its
/// residual may be `{}`, and then x = hidden. And x is multiplied by weight_offset + weight, a sum
/// that is taken in fp32. With options, an AddNorm's `T` may also be float.
template <typename Args>
struct WithOptions : Args {
  float weight_offset = 0;

  /// Returns whether either option is in use, so that an `Args` alone would not do.
  [[nodiscard]] bool uses_options() const {
    return this->residual.data == nullptr || weight_offset != 0;
  }
};

/// Whether these arguments of a norm are a WithOptions.
template <typename Args>
concept HasOptions = requires(Args args) { args.weight_offset; };

/// NormGemm is an AddNormQuantize followed by the GEMM that reads its result,
/// C = (values ∘ scales) · (B ∘ b_scale)ᵀ.
struct NormGemm {
  AddNormQuantize norm;
  Matrix<const e4m3> b;
  Scales<const float> b_scale;
  Matrix<bf16> c;

  /// Returns the arguments of the GEMM.
  [[nodiscard]] ScaledGemm<e4m3> product() const {
    return {norm.values.read_only(), b, norm.scales.read_only(), b_scale, c};
  }
};

/// Handles the calls that need no kernel, and returns their status: refused arguments, and an empty
/// output. Returns nothing when there are rows to normalise.
template <typename T>
std::optional<Status> early_exit(const AddNorm<T>& args);
template <typename T>
std::optional<Status> early_exit(const AddNormToFp8<T>& args);
template <typename Args>
std::optional<Status> early_exit(const WithOptions<Args>& args);

/// Refuses whatever the norm or the GEMM would, and outputs of one that overlap operands of the
/// other.
Status check(const NormGemm& args, const Context& context);

}  // namespace ladder
