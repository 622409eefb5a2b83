/// @file
/// The library behind a C interface, which Python calls through ctypes. Chapter 22 explains it.
///
/// A kernel needs only pointers, sizes and a stream. So this file includes neither PyTorch's
/// headers nor Python's, and one build serves every version of both.

#include "kernel_ladder/kernels.hpp"
#include "library/context_guard.hpp"

namespace kernel_ladder {

// kernel_ladder/binding.py mirrors these types.

enum class Dtype : std::uint8_t { fp16, bf16, fp32, e4m3, e4m3fnuz };

/// A two-dimensional tensor.
struct View {
  void* data;
  std::int64_t rows;
  std::int64_t cols;
  std::int64_t stride;
  Order order;
  Dtype dtype;

  template <typename T>
  operator Matrix<T>() const {
    return {static_cast<T*>(data), rows, cols, stride, order};
  }
};

/// Where a call runs, and the workspace that it is lent.
struct Queue {
  int device;
  cudaStream_t stream;
  bool pdl;
  void* workspace;
  std::size_t workspace_bytes;
};

/// A Status without its default values, which C does not have.
struct CStatus {
  Status::Code code;
  const char* message;
  std::size_t wanted_bytes;  ///< If not 0, nothing ran: call again with a workspace of this size.
};

namespace {

constexpr Status wrong_dtype{Status::Code::refused, "no kernel takes this dtype"};

/// Runs a call in the thread's current context, which our own CUDA runtime shares with PyTorch's.
/// Only for tensors on another GPU does it set the device, because that leaves any context but a
/// primary one. The guard then returns to it. `wanted` gives the workspace that the call would use.
template <typename Call, typename Wanted>
CStatus submit(const Queue& queue, const Call& call, const Wanted& wanted) {
  const ContextGuard guard;
  int device = 0;
  cudaError_t error = cudaGetDevice(&device);
  if (error == cudaSuccess && device != queue.device) error = cudaSetDevice(queue.device);
  if (error != cudaSuccess) return {Status::Code::cuda_error, cudaGetErrorString(error), 0};
  if (const std::size_t bytes = queue.workspace == nullptr ? wanted() : 0; bytes > 0) {
    return {Status::Code::ok, "", bytes};
  }
  const Status status =
      call(Context{queue.stream, queue.pdl, queue.workspace, queue.workspace_bytes});
  return {status.code, status.message, 0};
}

/// Runs a call that never uses a workspace.
template <typename Call>
CStatus submit(const Queue& queue, const Call& call) {
  return submit(queue, call, [] { return std::size_t{0}; });
}

}  // namespace

extern "C" {

CStatus ladder_gemm(const Queue& queue, const View& a, const View& b, const View& c) {
  const auto call = [&](const Context& context) {
    if (a.dtype == Dtype::fp16) return gemm(Matrix<const fp16>(a), b, c, context);
    if (a.dtype == Dtype::bf16) return gemm(Matrix<const bf16>(a), b, c, context);
    return wrong_dtype;
  };
  return submit(queue, call, [&] {
    return a.dtype == Dtype::fp16 ? gemm_workspace_bytes(Matrix<const fp16>(a), b, c)
                                  : gemm_workspace_bytes(Matrix<const bf16>(a), b, c);
  });
}

CStatus ladder_gemm_fp8(const Queue& queue, const View& a, const View& b, const View& a_scale,
                        const View& b_scale, const View& c, bool precise) {
  const auto call = [&](const Context& context) {
    const Precision precision = precise ? Precision::precise : Precision::fast;
    if (a.dtype == Dtype::e4m3) {
      return gemm_fp8(Matrix<const e4m3>(a), b, a_scale, b_scale, c, precision, context);
    }
    if (a.dtype == Dtype::e4m3fnuz) {
      return gemm_fp8(Matrix<const e4m3fnuz>(a), b, a_scale, b_scale, c, precision, context);
    }
    return wrong_dtype;
  };
  return submit(queue, call, [&] {
    return a.order == Order::column_major ? gemm_fp8_workspace_bytes(a.rows, b.rows, a.cols)
                                          : gemm_fp8_repack_bytes(a, b);
  });
}

CStatus ladder_quantize(const Queue& queue, const View& x, const View& values, const View& scales,
                        bool weights) {
  return submit(queue, [&](const Context& context) {
    if (x.dtype != Dtype::bf16) return wrong_dtype;
    return weights ? quantize_weights(x, values, scales, context)
                   : quantize_activations(x, values, scales, context);
  });
}

CStatus ladder_add_rmsnorm(const Queue& queue, const View& hidden, const View& residual,
                           const View& weight, float epsilon, const View& out, const View& sum) {
  return submit(queue, [&](const Context& context) {
    if (hidden.dtype == Dtype::fp16) {
      return add_rmsnorm(Matrix<const fp16>(hidden), residual, weight, epsilon, out, sum, context);
    }
    if (hidden.dtype == Dtype::bf16) {
      return add_rmsnorm(Matrix<const bf16>(hidden), residual, weight, epsilon, out, sum, context);
    }
    return wrong_dtype;
  });
}

}  // extern "C"

}  // namespace kernel_ladder
