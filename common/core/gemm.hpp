/// @file
/// The arguments of a matrix product, and the checks that every GEMM launcher starts with.
#pragma once

#include <optional>

#include "common/core/checks.hpp"
#include "common/core/context.hpp"
#include "common/core/matrix.hpp"
#include "common/core/number_types.hpp"
#include "common/core/status.hpp"
#include "common/core/tiling.hpp"

namespace ladder {

/// C[M,N] = A[M,K] · B[K,N] in fp32.
struct Gemm {
  Matrix<const float> a;
  Matrix<const float> b;
  Matrix<float> c;
};

/// C[M,N] = A[M,K] · B[N,K]ᵀ with fp32 sums; `T` is fp16 or bf16. This is a linear layer, with
/// activations A and weights B. "NT" says that A is used as it is stored and B transposed.
template <typename T>
struct GemmNT {
  Matrix<const T> a;
  Matrix<const T> b;
  Matrix<T> c;
};

/// Settles the calls that need no kernel: a refusal, an empty C, and K = 0, which zeroes C.
/// Returns nothing when there is a product to compute.
std::optional<Status> early_exit(const Gemm& args, const Context& context);

/// @copydoc early_exit(const Gemm&, const Context&)
template <typename T>
std::optional<Status> early_exit(const GemmNT<T>& args, const Context& context);

/// A's and B's sizes, whichever way they are stored.
struct GemmSizes {
  int a_m, a_k, b_n, b_k;
};

/// The part of `early_exit` that every kind of GEMM shares, once its operands have been checked.
std::optional<Status> settle_sizes(const GemmSizes& sizes, void* c_data, const Footprint& c,
                                   const Context& context);

}  // namespace ladder
