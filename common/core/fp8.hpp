/// @file
/// The block scales of FP8 matrices, and the arguments of the operations on them.
#pragma once

#include <cstdint>
#include <optional>

#include "common/core/gemm.hpp"

namespace ladder {

/// This many values along K share a scale. In B, so do this many rows.
constexpr int scale_block = 128;

/// Scales is a view of one scale for each block of a matrix. There is no default storage order: the
/// caller chooses `plain` or `transposed`.
template <typename Float>
class Scales {
 public:
  /// Views scales that are stored as `stored(row, k_block)`.
  static Scales plain(const Matrix<Float>& stored) { return {stored, false}; }
  /// Views scales that are stored as `stored(k_block, row)`, as in a column-major array.
  static Scales transposed(const Matrix<Float>& stored) { return {stored, true}; }

  __host__ __device__ Float& operator()(int row, int k_block) const {
    return stored_.data[row * row_step() + k_block * k_step()];
  }
  [[nodiscard]] __host__ __device__ std::int64_t row_step() const {
    return transposed_ ? 1 : stored_.stride;
  }
  [[nodiscard]] __host__ __device__ std::int64_t k_step() const {
    return transposed_ ? stored_.stride : 1;
  }
  [[nodiscard]] __host__ __device__ int rows() const {
    return transposed_ ? stored_.cols : stored_.rows;
  }
  [[nodiscard]] int k_blocks() const { return transposed_ ? stored_.rows : stored_.cols; }
  [[nodiscard]] const Matrix<Float>& stored() const { return stored_; }
  [[nodiscard]] Scales<const Float> read_only() const {
    return transposed_ ? Scales<const Float>::transposed(stored_.read_only())
                       : Scales<const Float>::plain(stored_.read_only());
  }

 private:
  Scales(const Matrix<Float>& stored, bool is_transposed)
      : stored_(stored), transposed_(is_transposed) {}

  Matrix<Float> stored_;
  bool transposed_;
};

/// ScaledGemm holds the arguments of C[M,N] = (A ∘ a_scale) · (B ∘ b_scale)ᵀ, where ∘ multiplies
/// each value by its block's scale. A[M,K] has a scale for each 1×128 block and B[N,K] one for each
/// 128×128 block; the last blocks may be partial. `T` is e4m3, or fp16 for widened values.
template <typename T>
struct ScaledGemm {
  Matrix<const T> a;
  Matrix<const T> b;
  Scales<const float> a_scale;
  Scales<const float> b_scale;
  Matrix<bf16> c;
};

/// ColumnMajorGemm is a ScaledGemm whose A and B are column-major: what is stored is Aᵀ[K,M] and
/// Bᵀ[K,N].
template <typename T>
struct ColumnMajorGemm {
  Matrix<const T> a_transposed;
  Matrix<const T> b_transposed;
  Scales<const float> a_scale;
  Scales<const float> b_scale;
  Matrix<bf16> c;
};

/// Quantization holds the arguments for quantising x to FP8, so that x ≈ values ∘ scales. Each
/// block of `block_rows` × 128 values shares a scale. `T` is bf16 or fp16.
template <int block_rows, typename T = bf16>
struct Quantization {
  Matrix<const T> x;
  Matrix<e4m3> values;
  Scales<float> scales;
};

/// Refuses what `check_operands` does, and scales that do not have the shapes for these sizes.
Status check_scaled_operands(const Footprint& a, const Footprint& b,
                             const Scales<const float>& a_scale, const Scales<const float>& b_scale,
                             const Footprint& c, const GemmSizes& sizes);

/// Handles the calls that need no kernel, as the `early_exit` of gemm.hpp does, and also refuses
/// scales of the wrong shape.
template <typename T>
std::optional<Status> early_exit(const ScaledGemm<T>& args, const Context& context);
template <typename T>
std::optional<Status> early_exit(const ColumnMajorGemm<T>& args, const Context& context);
template <int block_rows, typename T>
std::optional<Status> early_exit(const Quantization<block_rows, T>& args);

}  // namespace ladder
