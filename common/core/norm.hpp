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

/// AddNormQuantize is an AddNorm whose result is quantised to FP8 in 1×128 blocks, so that
/// out ≈ values ∘ scales.
struct AddNormQuantize {
  Matrix<const bf16> hidden;
  Matrix<const bf16> residual;
  Matrix<const bf16> weight;
  Matrix<e4m3> values;
  Scales<float> scales;
  Matrix<bf16> new_residual = {};
  float epsilon = 1e-5F;
};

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
std::optional<Status> early_exit(const AddNormQuantize& args);

/// Refuses whatever the norm or the GEMM would, and outputs of one that overlap operands of the
/// other.
Status check(const NormGemm& args, const Context& context);

}  // namespace ladder
