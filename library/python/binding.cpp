/// @file
/// The library behind one C function, which Python calls through ctypes. Chapter 22 explains it.
///
/// A kernel needs only pointers, sizes and a stream. So this file includes neither PyTorch's
/// headers nor Python's, and one build serves every version of both.

#include <array>

#include "kernel_ladder/kernels.hpp"
#include "library/context_guard.hpp"

namespace kernel_ladder {

// kernel_ladder/binding.py mirrors these types.

enum class Callee : std::uint8_t {
  linear,
  linear_fp8,
  quantize,
  rmsnorm,
  rmsnorm_quantize,
  grouped_gemm,
  grouped_gemm_fp8
};
enum class Dtype : std::uint8_t { absent, fp16, bf16, fp32, e4m3, e4m3fnuz, int32 };

constexpr int most_operands = 7;

/// A Layout describes a matrix, or a stack of matrices, all but its address.
struct Layout {
  std::int64_t rows;
  std::int64_t cols;
  std::int64_t stride;
  Order order;
  Dtype dtype;
  std::int64_t count;  ///< Only a stack has a count and a step.
  std::int64_t step;
};

/// A Request is the part of a call that the next call with the same shapes can use again.
struct Request {
  std::array<Layout, most_operands> operands;
  int device;
  Callee function;
  bool pdl;
  bool in_place;
  Gate gate;
  Precision precision;
  Blocks blocks;
  float epsilon;
  float weight_offset;
};

/// Addresses are the part of a call that changes every time.
struct Addresses {
  cudaStream_t stream;
  void* workspace;
  std::size_t workspace_bytes;
  std::array<void*, most_operands> operands;  ///< In order, without those that are absent.
};

namespace {

/// An Operand is a layout at an address. One that is absent becomes the matrix `{}`.
struct Operand : Layout {
  void* data;

  template <typename T>
  operator Matrix<T>() const {
    return {static_cast<T*>(data), rows, cols, stride, order};
  }

  template <typename T>
  [[nodiscard]] Stack<const T> stack() const {
    return {*this, count, step};
  }

  [[nodiscard]] const std::int32_t* ends() const { return static_cast<const std::int32_t*>(data); }
};

using Operands = std::array<Operand, most_operands>;

Operands locate(const Request& request, const Addresses& addresses) {
  Operands operands{};
  for (std::size_t i = 0, given = 0; i < operands.size(); ++i) {
    const Layout& layout = request.operands[i];
    if (layout.dtype != Dtype::absent) operands[i] = {layout, addresses.operands[given++]};
  }
  return operands;
}

thread_local const char* last_message = "";

/// The answer to a call is one integer, which is the cheapest result for ctypes. It is 0 for
/// success, or a Status code negated, or else the bytes of workspace to call again with.
std::int64_t answer(const Status& status) {
  if (!status.ok()) last_message = status.message;
  return -static_cast<std::int64_t>(status.code);
}

constexpr Status wrong_dtype{Status::Code::refused, "no kernel takes this dtype"};

template <typename T>
std::int64_t multiply(const Request& request, const Operands& operands, const Context& context) {
  const Operand &a = operands[0], &b = operands[1], &c = operands[4];
  const Epilogue<T> epilogue{.bias = operands[2], .residual = operands[3], .gate = request.gate};
  if (context.workspace == nullptr) {
    const std::size_t wanted = linear_workspace_bytes(a, b, epilogue, c);
    if (wanted > 0) return static_cast<std::int64_t>(wanted);
  }
  return answer(linear(a, b, epilogue, c, context));
}

template <typename T>
std::int64_t multiply_fp8(const Request& request, const Operands& operands,
                          const Context& context) {
  const auto& [a, b, a_scale, b_scale, bias, residual, c] = operands;
  const bool by_rows = a.order == Order::row_major;
  if (context.workspace == nullptr) {
    const std::size_t wanted =
        by_rows ? gemm_fp8_repack_bytes(a, b) : gemm_fp8_workspace_bytes(a.rows, b.rows, a.cols);
    if (wanted > 0) return static_cast<std::int64_t>(wanted);
  }
  if (by_rows && a.dtype == Dtype::e4m3) {
    const Epilogue<T> epilogue{.bias = bias, .residual = residual, .gate = request.gate};
    return answer(linear_fp8(a, b, a_scale, b_scale, epilogue, c, context));
  }
  const Precision precision = request.precision;
  if (c.dtype == Dtype::bf16 && a.dtype == Dtype::e4m3) {
    return answer(gemm_fp8(Matrix<const e4m3>(a), b, a_scale, b_scale, c, precision, context));
  }
  if (c.dtype == Dtype::bf16 && a.dtype == Dtype::e4m3fnuz) {
    return answer(gemm_fp8(Matrix<const e4m3fnuz>(a), b, a_scale, b_scale, c, precision, context));
  }
  return answer(wrong_dtype);
}

template <typename T>
Status multiply_groups(const Request& request, const Operands& operands, const Context& context) {
  const Operand &a = operands[0], &b = operands[1], &offs = operands[2], &c = operands[3];
  return grouped_gemm(a, b.stack<T>(), offs.ends(), request.gate, c, context);
}

Status multiply_groups_fp8(const Request& request, const Operands& operands,
                           const Context& context) {
  const auto& [a, b, a_scale, b_scale, offs, c, absent] = operands;
  if (a.dtype != Dtype::e4m3) return wrong_dtype;
  return grouped_gemm_fp8(a, b.stack<e4m3>(), a_scale, b_scale.stack<float>(), offs.ends(),
                          request.gate, c, context);
}

/// The first operands of both norms are the hidden states, the residual and the weight.
template <typename T>
Norm<T> norm(const Request& request, const Operands& operands, const Operand& new_residual) {
  return {operands[2], request.epsilon, request.weight_offset, operands[1], new_residual};
}

template <typename T>
std::int64_t run(const Request& request, const Operands& operands, const Context& context) {
  const Operand& x = operands[0];
  if (request.function == Callee::linear) return multiply<T>(request, operands, context);
  if (request.function == Callee::rmsnorm) {
    const std::size_t out = request.in_place ? 0 : 3;
    return answer(
        rmsnorm(x, norm<T>(request, operands, operands[out + 1]), operands[out], context));
  }
  if constexpr (!std::is_same_v<T, float>) {
    if (request.function == Callee::linear_fp8) return multiply_fp8<T>(request, operands, context);
    if (request.function == Callee::grouped_gemm) {
      return answer(multiply_groups<T>(request, operands, context));
    }
    if (request.function == Callee::quantize) {
      return answer(
          quantize(Matrix<const T>(x), request.blocks, operands[1], operands[2], context));
    }
    const Norm<T> given = norm<T>(request, operands, operands[5]);
    return answer(rmsnorm_quantize(x, given, operands[3], operands[4], context));
  }
  return answer(wrong_dtype);
}

}  // namespace

/// Runs a call in the thread's current context, which our own CUDA runtime shares with PyTorch's.
/// Only for tensors on another GPU does it set the device, because that leaves any context but a
/// primary one. The guard then returns to it.
extern "C" std::int64_t ladder_submit(const Request& request, const Addresses& addresses) {
  const ContextGuard guard;
  int device = 0;
  cudaError_t error = cudaGetDevice(&device);
  if (error == cudaSuccess && device != request.device) error = cudaSetDevice(request.device);
  if (error != cudaSuccess) return answer({Status::Code::cuda_error, cudaGetErrorString(error)});

  const Operands operands = locate(request, addresses);
  const Context context{addresses.stream, request.pdl, addresses.workspace,
                        addresses.workspace_bytes};
  if (request.function == Callee::grouped_gemm_fp8) {
    return answer(multiply_groups_fp8(request, operands, context));
  }
  // A plain FP8 product takes its type from its output, and every other function from its input.
  const bool fp8 = request.function == Callee::linear_fp8;
  const Dtype dtype = (fp8 ? operands.back() : operands.front()).dtype;
  if (dtype == Dtype::fp16) return run<fp16>(request, operands, context);
  if (dtype == Dtype::bf16) return run<bf16>(request, operands, context);
  if (dtype == Dtype::fp32) return run<float>(request, operands, context);
  return answer(wrong_dtype);
}

/// Returns the message of this thread's last call that failed.
extern "C" const char* ladder_message() { return last_message; }

}  // namespace kernel_ladder
