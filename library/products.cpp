/// @file
/// Which chapter answers each of the installed header's dense products in 16 or 8 bits.

#include "kernel_ladder/kernels.hpp"

#include "call.hpp"
#include "chapters/17_fp8_wgmma/kernel.hpp"
#include "chapters/18_fp8_layouts/kernel.hpp"
#include "chapters/24_fused_epilogues/kernel.hpp"

namespace kernel_ladder {
namespace {

constexpr Gpus hopper{90, 90, "column-major, e4m3fnuz and precise FP8 products need a Hopper GPU"};

template <typename T>
Status multiply(Matrix<const T> a, Matrix<const T> b, const Epilogue<T>& epilogue, Matrix<T> c,
                const Context& context) {
  Call call;
  return call.run(ladder::fused_epilogues::gemm<T>, call.product(a, b, epilogue, c), context);
}

template <typename T>
std::size_t workspace_for(Matrix<const T> a, Matrix<const T> b, const Epilogue<T>& epilogue,
                          Matrix<T> c) {
  Call call;
  const ladder::FusedGemm<T> args = call.product(a, b, epilogue, c);
  if (!call.ok() || args.a.empty() || args.b.empty()) return 0;
  const bool sizes_agree =
      a.cols == b.cols && a.rows == c.rows && b.rows == (args.epilogue.gated() ? 2 : 1) * c.cols;
  return sizes_agree ? ladder::fused_epilogues::workspace_bytes(args) : 0;
}

template <typename T>
Status multiply_rows(Matrix<const e4m3> a, Matrix<const e4m3> b, Matrix<const float> a_scale,
                     Matrix<const float> b_scale, const Epilogue<T>& epilogue, Matrix<T> c,
                     const Context& context) {
  Call call;
  const ladder::FusedScaledGemm<T> args{call.rows_as<const ladder::e4m3>(a),
                                        call.rows_as<const ladder::e4m3>(b),
                                        call.scales(a_scale),
                                        call.scales(b_scale),
                                        call.rows(c),
                                        call.epilogue(epilogue)};
  call.need(fp8);
  return call.run(ladder::fused_epilogues::gemm_fp8<T>, args, context);
}

template <typename To, typename From>
Status multiply_columns(Matrix<const From> a, Matrix<const From> b, Matrix<const float> a_scale,
                        Matrix<const float> b_scale, Matrix<bf16> c, Precision precision,
                        const Context& context) {
  Call call;
  const ladder::ColumnMajorGemm<To> args{call.stored<const To>(a), call.stored<const To>(b),
                                         call.scales(a_scale), call.scales(b_scale), call.rows(c)};
  if (a.order != Order::column_major || b.order != Order::column_major) {
    call.refuse("A and B must both be column-major, or else both row-major e4m3 multiplied fast");
  }
  call.need(hopper);
  return call.run(precision == Precision::precise ? ladder::fp8_layouts::precise<To>
                                                  : ladder::fp8_layouts::fast<To>,
                  args, context);
}

}  // namespace

Status gemm(Matrix<const fp16> a, Matrix<const fp16> b, Matrix<fp16> c, const Context& context) {
  return multiply(a, b, {}, c, context);
}

Status gemm(Matrix<const bf16> a, Matrix<const bf16> b, Matrix<bf16> c, const Context& context) {
  return multiply(a, b, {}, c, context);
}

std::size_t gemm_workspace_bytes(Matrix<const fp16> a, Matrix<const fp16> b, Matrix<fp16> c) {
  return workspace_for(a, b, {}, c);
}

std::size_t gemm_workspace_bytes(Matrix<const bf16> a, Matrix<const bf16> b, Matrix<bf16> c) {
  return workspace_for(a, b, {}, c);
}

Status linear(Matrix<const fp16> a, Matrix<const fp16> b, const Epilogue<fp16>& epilogue,
              Matrix<fp16> c, const Context& context) {
  return multiply(a, b, epilogue, c, context);
}

Status linear(Matrix<const bf16> a, Matrix<const bf16> b, const Epilogue<bf16>& epilogue,
              Matrix<bf16> c, const Context& context) {
  return multiply(a, b, epilogue, c, context);
}

std::size_t linear_workspace_bytes(Matrix<const fp16> a, Matrix<const fp16> b,
                                   const Epilogue<fp16>& epilogue, Matrix<fp16> c) {
  return workspace_for(a, b, epilogue, c);
}

std::size_t linear_workspace_bytes(Matrix<const bf16> a, Matrix<const bf16> b,
                                   const Epilogue<bf16>& epilogue, Matrix<bf16> c) {
  return workspace_for(a, b, epilogue, c);
}

Status gemm_fp8(Matrix<const e4m3> a, Matrix<const e4m3> b, Matrix<const float> a_scale,
                Matrix<const float> b_scale, Matrix<bf16> c, Precision precision,
                const Context& context) {
  if (a.order != Order::row_major || b.order != Order::row_major || precision != Precision::fast) {
    return multiply_columns<ladder::e4m3>(a, b, a_scale, b_scale, c, precision, context);
  }
  return multiply_rows(a, b, a_scale, b_scale, {}, c, context);
}

Status gemm_fp8(Matrix<const e4m3fnuz> a, Matrix<const e4m3fnuz> b, Matrix<const float> a_scale,
                Matrix<const float> b_scale, Matrix<bf16> c, Precision precision,
                const Context& context) {
  return multiply_columns<ladder::e4m3fnuz>(a, b, a_scale, b_scale, c, precision, context);
}

Status linear_fp8(Matrix<const e4m3> a, Matrix<const e4m3> b, Matrix<const float> a_scale,
                  Matrix<const float> b_scale, const Epilogue<bf16>& epilogue, Matrix<bf16> c,
                  const Context& context) {
  return multiply_rows(a, b, a_scale, b_scale, epilogue, c, context);
}

Status linear_fp8(Matrix<const e4m3> a, Matrix<const e4m3> b, Matrix<const float> a_scale,
                  Matrix<const float> b_scale, const Epilogue<fp16>& epilogue, Matrix<fp16> c,
                  const Context& context) {
  return multiply_rows(a, b, a_scale, b_scale, epilogue, c, context);
}

std::size_t gemm_fp8_workspace_bytes(std::int64_t m, std::int64_t n, std::int64_t k) {
  if (!is_valid_size(m) || !is_valid_size(n) || !is_valid_size(k)) return 0;
  return ladder::fp8_layouts::workspace_bytes(int(m), int(n), int(k));
}

std::size_t gemm_fp8_repack_bytes(Matrix<const e4m3> a, Matrix<const e4m3> b) {
  Call call;
  const auto left = call.rows_as<const ladder::e4m3>(a);
  const auto right = call.rows_as<const ladder::e4m3>(b);
  if (!call.ok() || left.empty() || right.empty()) return 0;
  return ladder::fp8_wgmma::workspace_bytes(left, right);
}

}  // namespace kernel_ladder
