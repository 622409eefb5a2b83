/// @file
/// Kernel Ladder's fastest kernels, for other programs. It needs C++17 and the CUDA runtime.
///
/// Every function queues its work on the context's stream, in the calling thread's CUDA context,
/// which it leaves as it was, and returns without waiting. None allocates GPU memory, synchronises
/// or throws, so all can be captured in a CUDA graph and called from any thread. They take any size
/// from 0 to 2³¹−1, any stride and any alignment, and are fastest when each row starts on 16 bytes.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace kernel_ladder {

using fp16 = __half;
using bf16 = __nv_bfloat16;

/// NVIDIA's FP8 format, e4m3fn. It has the bits of `__nv_fp8_e4m3`.
struct e4m3 {
  std::uint8_t bits;
};

/// The variant with bias 8 and no −0, which AMD's GPUs use.
struct e4m3fnuz {
  std::uint8_t bits;
};

enum class Order : std::uint8_t { row_major, column_major };

/// A view of a matrix in GPU memory. It must be row-major unless a function says otherwise.
template <typename T>
struct Matrix {
  T* data = nullptr;
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::int64_t stride = 0;  ///< Elements from one row to the next; if column-major, one column.
  Order order = Order::row_major;

  /// Any matrix can be an input.
  template <typename U, typename = std::enable_if_t<std::is_same_v<U, const T>>>
  operator Matrix<U>() const {
    return {data, rows, cols, stride, order};
  }
};

/// A packed row-major matrix.
template <typename T>
Matrix<T> row_major(T* data, std::int64_t rows, std::int64_t cols) {
  return {data, rows, cols, cols, Order::row_major};
}

/// A packed column-major matrix.
template <typename T>
Matrix<T> column_major(T* data, std::int64_t rows, std::int64_t cols) {
  return {data, rows, cols, rows, Order::column_major};
}

/// A view of `count` matrices like `first`, such as the weights of a layer's experts.
template <typename T>
struct Stack {
  Matrix<T> first;
  std::int64_t count = 0;
  std::int64_t step = 0;  ///< Elements from the start of one matrix to the start of the next.

  /// Any stack can be an input.
  template <typename U, typename = std::enable_if_t<std::is_same_v<U, const T>>>
  operator Stack<U>() const {
    return {first, count, step};
  }
};

/// `count` packed row-major matrices, one after another: a contiguous [count, rows, cols] tensor.
template <typename T>
Stack<T> row_major_stack(T* data, std::int64_t count, std::int64_t rows, std::int64_t cols) {
  // Unsigned numbers cannot overflow, so sizes that are too large reach the call that refuses them.
  const auto step = static_cast<std::uint64_t>(rows) * static_cast<std::uint64_t>(cols);
  return {row_major(data, rows, cols), count, static_cast<std::int64_t>(step)};
}

/// Success, or why the work was not queued.
struct [[nodiscard]] Status {
  enum class Code : std::uint8_t {
    ok,
    refused,      ///< The arguments break a rule, which the message names. Nothing was written.
    unsupported,  ///< This GPU cannot run it.
    cuda_error,
  };

  Code code = Code::ok;
  const char* message = "";  ///< Valid for as long as the program runs.

  [[nodiscard]] bool ok() const { return code == Code::ok; }
};

/// What the caller lends to a call.
struct Context {
  cudaStream_t stream = nullptr;
  /// Programmatic dependent launch: on Hopper, a kernel may start while the one before it still
  /// runs. It waits for that one before it touches an operand. The fp32 products ignore this.
  bool pdl = false;
  /// Scratch memory on the GPU, aligned to 16 bytes. `gemm_fp8` needs it for column-major operands.
  /// Other products work without it, but some are faster with it. Calls that may run
  /// at the same time need one each.
  void* workspace = nullptr;
  std::size_t workspace_bytes = 0;
};

/// C[M,N] = A[M,K] · B[N,K]ᵀ with fp32 accumulators: a linear layer with weights B. From sm_75.
/// B may be column-major: for weights that are stored as K×N, pass `column_major(data, n, k)`.
Status gemm(Matrix<const fp16> a, Matrix<const fp16> b, Matrix<fp16> c,
            const Context& context = {});
/// The same in bf16.
Status gemm(Matrix<const bf16> a, Matrix<const bf16> b, Matrix<bf16> c,
            const Context& context = {});

/// The workspace that `gemm` would use for these very matrices in the current CUDA context, to
/// repack unaligned rows or to split a long K. It is usually 0, as it is for sizes or orders that
/// `gemm` refuses. `gemm` ignores a workspace that is too small, is misaligned or overlaps an
/// operand. The result's last bits may depend on whether it had one.
std::size_t gemm_workspace_bytes(Matrix<const fp16> a, Matrix<const fp16> b, Matrix<fp16> c);
/// The same in bf16.
std::size_t gemm_workspace_bytes(Matrix<const bf16> a, Matrix<const bf16> b, Matrix<bf16> c);

/// The activation that a gated product applies to its gate.
enum class Gate : std::uint8_t {
  none,
  silu,       ///< SwiGLU: g · sigmoid(g).
  gelu_tanh,  ///< GeGLU, with the tanh form of GELU.
};

/// What happens to a product in fp32, before its one rounding.
/// - Without a gate, C = A·Bᵀ + bias + residual. Either may be `{}`, which leaves it out.
/// - With a gate, B is the gate weights G[N,K] above the up weights U[N,K], and
///   C[M,N] = activation(A·Gᵀ) ∘ (A·Uᵀ). There is then no bias and no residual.
template <typename T>
struct Epilogue {
  Matrix<const T> bias = {};      ///< One row of N.
  Matrix<const T> residual = {};  ///< M×N. It may not overlap C.
  Gate gate = Gate::none;
};

/// `gemm` and an epilogue, in one kernel. From sm_75.
Status linear(Matrix<const fp16> a, Matrix<const fp16> b, const Epilogue<fp16>& epilogue,
              Matrix<fp16> c, const Context& context = {});
/// The same in bf16.
Status linear(Matrix<const bf16> a, Matrix<const bf16> b, const Epilogue<bf16>& epilogue,
              Matrix<bf16> c, const Context& context = {});
/// The same in fp32, without tensor cores. It refuses a call whose workspace is smaller than
/// `linear_workspace_bytes`, which is 0 if B is column-major and there is no gate.
Status linear(Matrix<const float> a, Matrix<const float> b, const Epilogue<float>& epilogue,
              Matrix<float> c, const Context& context = {});

/// The workspace that `linear` would use, as `gemm_workspace_bytes` is for `gemm`.
std::size_t linear_workspace_bytes(Matrix<const fp16> a, Matrix<const fp16> b,
                                   const Epilogue<fp16>& epilogue, Matrix<fp16> c);
/// The same in bf16.
std::size_t linear_workspace_bytes(Matrix<const bf16> a, Matrix<const bf16> b,
                                   const Epilogue<bf16>& epilogue, Matrix<bf16> c);
/// The same in fp32, where the workspace is not optional.
std::size_t linear_workspace_bytes(Matrix<const float> a, Matrix<const float> b,
                                   const Epilogue<float>& epilogue, Matrix<float> c);

enum class Precision : std::uint8_t {
  fast,     ///< On FP8 tensor cores, which keep about 14 bits of each block's sum.
  precise,  ///< Widened to fp16, with fp32 accumulators throughout.
};

/// C[M,N] = (A[M,K] ∘ a_scale) · (B[N,K] ∘ b_scale)ᵀ. `a_scale` is M × ⌈K/128⌉ and `b_scale` is
/// ⌈N/128⌉ × ⌈K/128⌉, each in either order. A and B have one order:
/// - row-major, which is multiplied `fast`, from sm_89;
/// - column-major, in either precision, on Hopper, with a workspace.
Status gemm_fp8(Matrix<const e4m3> a, Matrix<const e4m3> b, Matrix<const float> a_scale,
                Matrix<const float> b_scale, Matrix<bf16> c, Precision precision,
                const Context& context = {});
/// The same for e4m3fnuz, which must be column-major.
Status gemm_fp8(Matrix<const e4m3fnuz> a, Matrix<const e4m3fnuz> b, Matrix<const float> a_scale,
                Matrix<const float> b_scale, Matrix<bf16> c, Precision precision,
                const Context& context = {});

/// The row-major `gemm_fp8` and an epilogue, in one kernel. Its workspace is
/// `gemm_fp8_repack_bytes`. With a gate, N must be a multiple of 128. From sm_89.
Status linear_fp8(Matrix<const e4m3> a, Matrix<const e4m3> b, Matrix<const float> a_scale,
                  Matrix<const float> b_scale, const Epilogue<bf16>& epilogue, Matrix<bf16> c,
                  const Context& context = {});
/// The same into fp16.
Status linear_fp8(Matrix<const e4m3> a, Matrix<const e4m3> b, Matrix<const float> a_scale,
                  Matrix<const float> b_scale, const Epilogue<fp16>& epilogue, Matrix<fp16> c,
                  const Context& context = {});

/// The workspace that `gemm_fp8` needs for column-major operands; 0 for sizes that it refuses.
std::size_t gemm_fp8_workspace_bytes(std::int64_t m, std::int64_t n, std::int64_t k);

/// The workspace that `gemm_fp8` would use for these row-major operands on the current GPU, to
/// repack rows that do not start on 16 bytes. It is 0 if they all do, and on any GPU but a Hopper.
/// `gemm_fp8` works without it, but several times more slowly, and its last bits may then differ.
std::size_t gemm_fp8_repack_bytes(Matrix<const e4m3> a, Matrix<const e4m3> b);

/// The product of a mixture-of-experts layer, in one launch: C[group e] = A[group e] · B[e]ᵀ. The
/// rows of A[M,K] and C[M,N] are sorted by expert, with no padding, and `b` holds each expert's
/// row-major N×K weights. With a gate it holds 2N×K, as in an `Epilogue`. From sm_80.
///
/// `ends` points to `b.count` integers in GPU memory, the `offs` of `torch._grouped_mm`: group e
/// ends before row `ends[e]`, and starts where the group before it ended. The host never reads
/// them, so one captured graph serves any routing, and any values have a meaning:
/// - A group may be empty. Its expert's weights are then not read.
/// - An end that is negative, or below an earlier end, gives an empty group. The next group
///   starts at the largest end so far.
/// - An end above M counts as M.
/// - The rows of C past the last group become zero.
Status grouped_gemm(Matrix<const fp16> a, Stack<const fp16> b, const std::int32_t* ends, Gate gate,
                    Matrix<fp16> c, const Context& context = {});
/// The same in bf16.
Status grouped_gemm(Matrix<const bf16> a, Stack<const bf16> b, const std::int32_t* ends, Gate gate,
                    Matrix<bf16> c, const Context& context = {});

/// `grouped_gemm` in block-scaled FP8, multiplied `fast`. `a_scale` is M × ⌈K/128⌉, in either
/// order. `b_scale` has a row-major matrix for each expert, with a scale for each 128×128 block of
/// its weights. With a gate, N must be a multiple of 128. From sm_89.
Status grouped_gemm_fp8(Matrix<const e4m3> a, Stack<const e4m3> b, Matrix<const float> a_scale,
                        Stack<const float> b_scale, const std::int32_t* ends, Gate gate,
                        Matrix<bf16> c, const Context& context = {});

/// x ≈ values ∘ scales, with a scale for each 1×128 block: the A of `gemm_fp8`. `scales` is
/// rows × ⌈cols/128⌉, in either order, and each is finite and positive. An infinity becomes NaN,
/// and the rest of its block 0. From sm_89.
Status quantize_activations(Matrix<const bf16> x, Matrix<e4m3> values, Matrix<float> scales,
                            const Context& context = {});
/// The same for each 128×128 block: the B of `gemm_fp8`. `scales` is ⌈rows/128⌉ × ⌈cols/128⌉.
Status quantize_weights(Matrix<const bf16> x, Matrix<e4m3> values, Matrix<float> scales,
                        const Context& context = {});

/// The values that share a scale.
enum class Blocks : std::uint8_t {
  activations,  ///< 1×128
  weights,      ///< 128×128
};

/// `quantize_activations` or `quantize_weights`.
Status quantize(Matrix<const bf16> x, Blocks blocks, Matrix<e4m3> values, Matrix<float> scales,
                const Context& context = {});
/// The same from fp16.
Status quantize(Matrix<const fp16> x, Blocks blocks, Matrix<e4m3> values, Matrix<float> scales,
                const Context& context = {});

/// With x = hidden + residual in fp32, out = x / √(mean(x²) + epsilon) ∘ weight, row by row.
/// `weight` has one row. x is written to `new_residual`, unless that is `{}`. Either output may be
/// exactly `hidden` or `residual`, to work in place. From sm_75.
Status add_rmsnorm(Matrix<const fp16> hidden, Matrix<const fp16> residual,
                   Matrix<const fp16> weight, float epsilon, Matrix<fp16> out,
                   Matrix<fp16> new_residual = {}, const Context& context = {});
/// The same in bf16.
Status add_rmsnorm(Matrix<const bf16> hidden, Matrix<const bf16> residual,
                   Matrix<const bf16> weight, float epsilon, Matrix<bf16> out,
                   Matrix<bf16> new_residual = {}, const Context& context = {});

/// `add_rmsnorm` and `quantize_activations` in one kernel. From sm_89.
Status add_rmsnorm_quantize(Matrix<const bf16> hidden, Matrix<const bf16> residual,
                            Matrix<const bf16> weight, float epsilon, Matrix<e4m3> values,
                            Matrix<float> scales, Matrix<bf16> new_residual = {},
                            const Context& context = {});

/// An RMSNorm. With x = hidden + residual in fp32, it gives
/// x / √(mean(x²) + epsilon) ∘ (weight_offset + weight), row by row.
template <typename T>
struct Norm {
  Matrix<const T> weight;  ///< One row.
  float epsilon = 1e-5F;
  float weight_offset = 0;        ///< It is added in fp32. Gemma's is 1.
  Matrix<const T> residual = {};  ///< If it is `{}`, x is `hidden`.
  Matrix<T> new_residual = {};    ///< x is written here, unless it is `{}`.
};

/// Normalises `hidden`. Either output may be exactly `hidden` or the residual, to work in place.
/// From sm_75.
Status rmsnorm(Matrix<const fp16> hidden, const Norm<fp16>& norm, Matrix<fp16> out,
               const Context& context = {});
/// The same in bf16.
Status rmsnorm(Matrix<const bf16> hidden, const Norm<bf16>& norm, Matrix<bf16> out,
               const Context& context = {});
/// The same in fp32.
Status rmsnorm(Matrix<const float> hidden, const Norm<float>& norm, Matrix<float> out,
               const Context& context = {});

/// `rmsnorm` and `quantize_activations` in one kernel. From sm_89.
Status rmsnorm_quantize(Matrix<const bf16> hidden, const Norm<bf16>& norm, Matrix<e4m3> values,
                        Matrix<float> scales, const Context& context = {});
/// The same from fp16.
Status rmsnorm_quantize(Matrix<const fp16> hidden, const Norm<fp16>& norm, Matrix<e4m3> values,
                        Matrix<float> scales, const Context& context = {});

}  // namespace kernel_ladder
