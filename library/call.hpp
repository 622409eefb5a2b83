/// @file
/// Converts the installed header's types, which are stable, to the types that the chapters take.
#pragma once

#include <limits>

#include "common/core/device.hpp"
#include "common/core/epilogue.hpp"
#include "context_guard.hpp"
#include "kernel_ladder/kernels.hpp"

namespace kernel_ladder {

inline Status translate(const ladder::Status& status) {
  static_assert(int(Status::Code::refused) == int(ladder::Status::Code::refused) &&
                int(Status::Code::unsupported) == int(ladder::Status::Code::unsupported) &&
                int(Status::Code::cuda_error) == int(ladder::Status::Code::cuda_error));
  return {static_cast<Status::Code>(status.code), status.message};
}

inline ladder::Context translate(const Context& context) {
  return {context.stream, context.pdl, context.workspace, context.workspace_bytes};
}

inline ladder::Gate translate(Gate gate) {
  static_assert(int(Gate::silu) == int(ladder::Gate::silu) &&
                int(Gate::gelu_tanh) == int(ladder::Gate::gelu_tanh));
  return static_cast<ladder::Gate>(gate);
}

inline bool is_valid_size(std::int64_t size) {
  return size >= 0 && size <= std::numeric_limits<int>::max();
}

/// The architectures that can run a kernel.
struct Gpus {
  int oldest;
  int newest;
  const char* message;
};

constexpr Gpus fp8{89, std::numeric_limits<int>::max(), "FP8 needs a GPU of sm_89 or later"};

/// A Call converts one call's matrices. It keeps the first reason to refuse the call, so that the
/// caller checks once, after the last conversion.
class Call {
 public:
  /// The matrix as it lies in memory: a column-major one becomes its row-major transpose.
  template <typename To, typename From>
  ladder::Matrix<To> stored(const Matrix<From>& matrix) {
    static_assert(sizeof(To) == sizeof(From));
    if (!is_valid_size(matrix.rows) || !is_valid_size(matrix.cols)) {
      refuse("a matrix has a size that is negative or above 2^31-1");
      return {};
    }
    const bool flipped = matrix.order == Order::column_major;
    return {reinterpret_cast<To*>(matrix.data), int(flipped ? matrix.cols : matrix.rows),
            int(flipped ? matrix.rows : matrix.cols), matrix.stride};
  }

  template <typename To, typename From>
  ladder::Matrix<To> rows_as(const Matrix<From>& matrix) {
    if (matrix.order != Order::row_major) {
      refuse("only scales, B of gemm and linear, and A and B of gemm_fp8 may be column-major");
    }
    return stored<To>(matrix);
  }

  template <typename T>
  ladder::Matrix<T> rows(const Matrix<T>& matrix) {
    return rows_as<T>(matrix);
  }

  template <typename Float>
  ladder::Scales<Float> scales(const Matrix<Float>& matrix) {
    using Scales = ladder::Scales<Float>;
    return matrix.order == Order::row_major ? Scales::plain(stored<Float>(matrix))
                                            : Scales::transposed(stored<Float>(matrix));
  }

  template <typename T>
  ladder::Epilogue<T> epilogue(const Epilogue<T>& given) {
    return {rows(given.bias), rows(given.residual), translate(given.gate)};
  }

  /// A column-major B is the K×N one of the chapters.
  template <typename T>
  ladder::FusedGemm<T> product(const Matrix<const T>& a, const Matrix<const T>& b,
                               const Epilogue<T>& given, const Matrix<T>& c) {
    ladder::FusedGemm<T> args{ladder::GemmNT<T>{rows(a), stored<const T>(b), rows(c)},
                              epilogue(given)};
    args.b_is_kn = b.order == Order::column_major;
    return args;
  }

  [[nodiscard]] bool ok() const { return status_.ok(); }

  void refuse(const char* rule) {
    if (status_.ok()) status_ = {Status::Code::refused, rule};
  }

  /// With no usable GPU at all, the launch itself gives the better message.
  void need(const Gpus& gpus) {
    const int architecture = ladder::current_device().architecture;
    if (status_.ok() && architecture != 0 &&
        (architecture < gpus.oldest || architecture > gpus.newest)) {
      status_ = {Status::Code::unsupported, gpus.message};
    }
  }

  template <typename Launcher, typename Args>
  Status run(Launcher launcher, const Args& args, const Context& context) const {
    return status_.ok() ? translate(launcher(args, translate(context))) : status_;
  }

 private:
  ContextGuard guard_;  // A launch gives a context to a thread that has none.
  Status status_;
};

}  // namespace kernel_ladder
