/// @file
/// The fused epilogues of chapter 24, as a kernel sees them.
///
/// A kernel takes one of three types as a template parameter: NoEpilogue, AddEpilogue or
/// GateEpilogue. It tests `adds` and `gated` with `if constexpr`, so the plain product's machine
/// code has no trace of the other two. Both work on the fp32 accumulator, before it is rounded.
#pragma once

#include <cfloat>

#include "common/core/epilogue.hpp"
#include "common/ptx/approx.cuh"
#include "common/ptx/global.cuh"
#include "common/ptx/predicated.cuh"
#include "common/tile/no_epilogue.hpp"
#include "common/tile/store_fragments.cuh"

namespace ladder {

/// Returns the two floats whose 16-bit forms are packed in a register. It undoes `pack`.
template <typename T>
__device__ float2 unpack(std::uint32_t pair) {
  if constexpr (std::is_same_v<T, bf16>) {  // A bf16 is the upper half of a float.
    return {__uint_as_float(pair << 16), __uint_as_float(pair & 0xffff0000)};
  } else {
    __half2_raw halves;
    std::memcpy(&halves, &pair, sizeof pair);
    return __half22float2(halves);
  }
}

/// An AddEpilogue adds a bias, a residual or both. A bias is a matrix whose rows are all the same
/// one, with a stride of 0, so the kernels treat the two alike and call each an addend.
template <typename T>
struct AddEpilogue {
  static constexpr bool adds = true;
  static constexpr bool gated = false;

  AddEpilogue(const Epilogue<T>& epilogue, const Matrix<T>& c) {
    if (epilogue.residual.data != nullptr) addends[count++] = epilogue.residual;
    if (epilogue.bias.data != nullptr) addends[count++] = {epilogue.bias.data, c.rows, c.cols, 0};
  }

  /// Returns what is added to the element of C at (row, col), or 0 outside C.
  [[nodiscard]] __device__ float addend(int row, int col) const {
    float sum = 0;
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      if (addends[i].contains(row, col)) sum += float(addends[i](row, col));
    }
    return sum;
  }

  /// Prefetches into L2 what `add_to` will read for a warp's 16 rows of `cols` columns.
  __device__ void prefetch(Position corner, int cols) const {
    constexpr int line = 128 / sizeof(T);
    const int lane = threadIdx.x % warp_size;
    const Matrix<const T> rest = (lane < fragment_rows ? addends[0] : addends[1])
                                     .from(corner.row, corner.col)
                                     .from(lane % fragment_rows, 0);
    // The first column need not start a line, so the last may lie in one more.
    for (int col = 0; col < cols + line; col += line) {
      if (!rest.empty()) ptx::prefetch_global_l2(rest.data + min(col, min(cols, rest.cols) - 1));
    }
  }

  /// Adds to a warp's row of accumulator fragments, whose top left is at `corner` in C.
  template <int fragments>
  __device__ void add_to(float (&acc)[fragments][4], Position corner) const {
    const Position own = fragment_position(threadIdx.x % warp_size, 0);
#pragma unroll 1
    for (int i = 0; i < count; ++i) {
      const Matrix<const T> rest =
          (i == 0 ? addends[0] : addends[1]).from(corner.row, corner.col).from(own.row, own.col);
      const T* rows[] = {rest.data, rest.data + fragment_rows / 2 * rest.stride};
      const int cols[] = {rest.rows > 0 ? rest.cols : 0,
                          rest.rows > fragment_rows / 2 ? rest.cols : 0};
#pragma unroll
      for (int e = 0; e < 4 * fragments; ++e) {
        const int row = e % 4 / 2;
        const int col = e / 4 * fragment_cols + e % 2;
        acc[e / 4][e % 4] += unpack<T>(ptx::ld_global_b16_if(col < cols[row], rows[row] + col)).x;
      }
    }
  }

  Matrix<const T> addends[2] = {};  ///< The residual comes first. One that is absent is empty.
  int count = 0;
};

/// A GateEpilogue multiplies the activation of a gate by its up value. Both activations have the
/// form g · sigmoid(g · (linear + cubic · g²)), so they differ in two constants, and in no branch.
struct GateEpilogue {
  static constexpr bool adds = false;
  static constexpr bool gated = true;

  // [gate]
  explicit GateEpilogue(Gate gate)
      : linear_(gate == Gate::silu ? -log2_e : -log2_e * gelu_factor),
        cubic_(gate == Gate::silu ? 0 : linear_ * gelu_cubic) {}

  __device__ float operator()(float gate, float up) const {
    // The limit keeps SiLU's 0 · g² from becoming NaN where g² is infinite.
    const float exponent = gate * (linear_ + cubic_ * fminf(gate * gate, FLT_MAX));
    return gate * ptx::rcp_approx(1 + ptx::ex2_approx(exponent)) * up;
  }
  // [gate]

  /// Gates an accumulator whose left half holds the gates and whose right half the up values.
  template <int fragments>
  __device__ void apply(float (&out)[fragments / 2][4], const float (&acc)[fragments][4]) const {
    static_assert(fragments % 2 == 0);
#pragma unroll
    for (int j = 0; j < fragments / 2; ++j) {
#pragma unroll
      for (int e = 0; e < 4; ++e) out[j][e] = (*this)(acc[j][e], acc[j + fragments / 2][e]);
    }
  }

 private:
  static constexpr float log2_e = 1.4426950409F;       // The GPU's exponential has the base 2.
  static constexpr float gelu_factor = 1.5957691216F;  // 2·√(2/π), as (1 + tanh x)/2 = sigmoid 2x.
  static constexpr float gelu_cubic = 0.044715F;

  float linear_;
  float cubic_;
};

/// Calls `use` with the AddEpilogue or the GateEpilogue that does what `args.epilogue` asks for.
template <typename Args, typename Use>
Status with_epilogue(const Args& args, const Use& use) {
  return args.epilogue.gated() ? use(GateEpilogue(args.epilogue.gate))
                               : use(AddEpilogue(args.epilogue, args.c));
}

}  // namespace ladder
