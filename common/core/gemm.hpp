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

/// Gemm holds the arguments of C[M,N] = A[M,K] · B[K,N] in fp32.
struct Gemm {
  Matrix<const float> a;
  Matrix<const float> b;
  Matrix<float> c;
};

/// GemmNT holds the arguments of C[M,N] = A[M,K] · B[N,K]ᵀ, with fp32 accumulation; `T` is fp16 or
/// bf16. This is a linear layer, with activations A and weights B. "NT" says that A is used as it
/// is stored and B transposed.
template <typename T>
struct GemmNT {
  Matrix<const T> a;
  Matrix<const T> b;
  Matrix<T> c;
};

/// GemmNN holds the arguments of C[M,N] = A[M,K] · B[K,N]: a linear layer whose weights are stored
/// the other way round.
template <typename T>
struct GemmNN {
  Matrix<const T> a;
  Matrix<const T> b;
  Matrix<T> c;
};

/// AnyGemm holds either, for the kernels that read B in both layouts.
template <typename T>
struct AnyGemm {
  // NOLINTBEGIN(google-explicit-constructor): each is an AnyGemm.
  AnyGemm(const GemmNT<T>& args) : a(args.a), b(args.b), c(args.c), b_is_kn(false) {}
  AnyGemm(const GemmNN<T>& args) : a(args.a), b(args.b), c(args.c), b_is_kn(true) {}
  // NOLINTEND(google-explicit-constructor)

  Matrix<const T> a;
  Matrix<const T> b;  ///< As it is stored: K×N if `b_is_kn`, and else N×K.
  Matrix<T> c;
  bool b_is_kn;
};

/// Split-K never puts more partials than this in a workspace.
constexpr std::size_t max_partials_bytes = std::size_t{24} << 20;

/// A split whose partials go through the workspace takes at least this much of K.
constexpr int min_split_k = 256;

/// Returns a size of workspace that is enough for any fp16 or bf16 product of this shape, whatever
/// its layout and alignment: room for copies of A and B, and for split-K partials.
std::size_t gemm_workspace_bound(int m, int n, int k);

/// Handles the calls that need no kernel, and returns their status: refused arguments, an empty C,
/// and K = 0, which zeroes C. Returns nothing when there is a product to compute.
std::optional<Status> early_exit(const Gemm& args, const Context& context);

/// @copydoc early_exit(const Gemm&, const Context&)
template <typename T>
std::optional<Status> early_exit(const GemmNT<T>& args, const Context& context);

/// @copydoc early_exit(const Gemm&, const Context&)
template <typename T>
std::optional<Status> early_exit(const AnyGemm<T>& args, const Context& context);

/// GemmSizes holds A's M and K and B's N and K, whichever way the two are stored.
struct GemmSizes {
  int a_m, a_k, b_n, b_k;
};

/// Checks that the sizes of A, B and C agree, and handles an empty C and K = 0. Every GEMM's
/// `early_exit` ends with this, once its operands have been checked.
std::optional<Status> settle_sizes(const GemmSizes& sizes, void* c_data, const Footprint& c,
                                   const Context& context);

}  // namespace ladder
