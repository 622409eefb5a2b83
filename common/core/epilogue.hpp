/// @file
/// The arguments of a product with a fused epilogue (chapter 24), and their checks.
#pragma once

#include <cstdint>
#include <optional>

#include "common/core/fp8.hpp"

namespace ladder {

/// The activation that a gated product applies to its gate.
enum class Gate : std::uint8_t {
  none,
  silu,       ///< SwiGLU: g · sigmoid(g).
  gelu_tanh,  ///< GeGLU, with the tanh form of GELU.
};

/// An Epilogue says what happens to a product's fp32 accumulator before its one rounding to `T`.
///
/// - Without a gate, C = A·Bᵀ + bias + residual. Either may be `{}`, which leaves it out.
/// - With a gate, B has twice as many rows as C has columns: the gate weights G, and below them the
///   up weights U. Then C = activation(A·Gᵀ) ∘ (A·Uᵀ), and there is no bias or residual.
template <typename T>
struct Epilogue {
  Matrix<const T> bias = {};      ///< One row, which is added to every row of C.
  Matrix<const T> residual = {};  ///< It has C's shape, and may not overlap C.
  Gate gate = Gate::none;

  [[nodiscard]] __host__ __device__ bool adds() const {
    return bias.data != nullptr || residual.data != nullptr;
  }
  [[nodiscard]] __host__ __device__ bool gated() const { return gate != Gate::none; }
};

/// FusedGemm holds the arguments of an fp16 or bf16 product and its epilogue.
template <typename T>
struct FusedGemm : AnyGemm<T> {
  Epilogue<T> epilogue = {};
};

/// FusedScaledGemm holds the arguments of a block-scaled FP8 product, as a ScaledGemm does, and its
/// epilogue. `T` is C's type, fp16 or bf16. With a gate, C's columns must be a multiple of 128, so
/// that the gate weights and the up weights share no scale.
template <typename T>
struct FusedScaledGemm {
  Matrix<const e4m3> a;
  Matrix<const e4m3> b;
  Scales<const float> a_scale;
  Scales<const float> b_scale;
  Matrix<T> c;
  Epilogue<T> epilogue = {};
};

/// Handles the calls that need no kernel, as the `early_exit` of gemm.hpp does, and also refuses an
/// epilogue that does not fit C. If K = 0 and the epilogue adds something, a kernel is needed.
template <typename T>
std::optional<Status> early_exit(const FusedGemm<T>& args, const Context& context);
template <typename T>
std::optional<Status> early_exit(const FusedScaledGemm<T>& args, const Context& context);

/// Refuses an epilogue that does not fit `c`, or whose operands overlap it.
template <typename T>
Status check(const Epilogue<T>& epilogue, const Matrix<T>& c);

/// Refuses a gate that has no name, or whose B has not two rows for each of C's `c_cols` columns.
/// Otherwise it leaves in `sizes` those of the plain product that has the same C.
Status settle_gate(Gate gate, GemmSizes& sizes, int c_cols);

/// Refuses a gated FP8 product whose gate weights and up weights would share a scale.
Status check_gated_scales(Gate gate, int c_cols);

/// Returns the context, without its workspace if that overlaps the epilogue's operands. A launcher
/// that uses a workspace starts with this, and can then treat it as a plain product would.
template <typename T>
Context with_workspace_apart(const Context& context, const Epilogue<T>& epilogue);

}  // namespace ladder
