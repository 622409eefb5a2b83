/// @file
/// Which chapter answers each function of the installed header.

#include "kernel_ladder/kernels.hpp"

#include "call.hpp"
#include "chapters/15_production_shapes/kernel.hpp"
#include "chapters/16_fp8_block_scaling/kernel.hpp"
#include "chapters/17_fp8_wgmma/kernel.hpp"
#include "chapters/18_fp8_layouts/kernel.hpp"
#include "chapters/20_fused_rmsnorm/kernel.hpp"
#include "chapters/21_norm_to_fp8/kernel.hpp"

namespace kernel_ladder {
namespace {

constexpr Gpus fp8{89, std::numeric_limits<int>::max(), "FP8 needs a GPU of sm_89 or later"};
constexpr Gpus hopper{90, 90, "column-major, e4m3fnuz and precise FP8 products need a Hopper GPU"};

template <typename T>
Status multiply(Matrix<const T> a, Matrix<const T> b, Matrix<T> c, const Context& context) {
  Call call;
  if (b.order == Order::column_major) {
    const ladder::GemmNN<T> args{call.rows(a), call.stored<const T>(b), call.rows(c)};
    return call.run(ladder::production::gemm_nn<T>, args, context);
  }
  const ladder::GemmNT<T> args{call.rows(a), call.rows(b), call.rows(c)};
  return call.run(ladder::production::gemm<T>, args, context);
}

template <typename T>
std::size_t workspace_for(Matrix<const T> a, Matrix<const T> b, Matrix<T> c) {
  Call call;
  const ladder::GemmNT<T> args{call.rows(a), call.stored<const T>(b), call.rows(c)};
  const bool sizes_agree = a.cols == b.cols && a.rows == c.rows && b.rows == c.cols;
  if (!call.ok() || !sizes_agree || args.a.empty() || args.b.empty()) return 0;
  return b.order == Order::column_major
             ? ladder::production::workspace_bytes<T>(ladder::GemmNN<T>{args.a, args.b, args.c})
             : ladder::production::workspace_bytes<T>(args);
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

template <int block_rows>
Status quantize(Matrix<const bf16> x, Matrix<e4m3> values, Matrix<float> scales,
                const Context& context) {
  Call call;
  const ladder::Quantization<block_rows> args{call.rows(x), call.rows_as<ladder::e4m3>(values),
                                              call.scales(scales)};
  call.need(fp8);
  return call.run(ladder::block_scaling::quantize<block_rows>, args, context);
}

template <typename T>
Status normalize(Matrix<const T> hidden, Matrix<const T> residual, Matrix<const T> weight,
                 float epsilon, Matrix<T> out, Matrix<T> new_residual, const Context& context) {
  Call call;
  const ladder::AddNorm<T> args{call.rows(hidden), call.rows(residual),     call.rows(weight),
                                call.rows(out),    call.rows(new_residual), epsilon};
  return call.run(ladder::fused_rmsnorm::add_rmsnorm<T>, args, context);
}

}  // namespace

Status gemm(Matrix<const fp16> a, Matrix<const fp16> b, Matrix<fp16> c, const Context& context) {
  return multiply(a, b, c, context);
}

Status gemm(Matrix<const bf16> a, Matrix<const bf16> b, Matrix<bf16> c, const Context& context) {
  return multiply(a, b, c, context);
}

std::size_t gemm_workspace_bytes(Matrix<const fp16> a, Matrix<const fp16> b, Matrix<fp16> c) {
  return workspace_for(a, b, c);
}

std::size_t gemm_workspace_bytes(Matrix<const bf16> a, Matrix<const bf16> b, Matrix<bf16> c) {
  return workspace_for(a, b, c);
}

Status gemm_fp8(Matrix<const e4m3> a, Matrix<const e4m3> b, Matrix<const float> a_scale,
                Matrix<const float> b_scale, Matrix<bf16> c, Precision precision,
                const Context& context) {
  if (a.order != Order::row_major || b.order != Order::row_major || precision != Precision::fast) {
    return multiply_columns<ladder::e4m3>(a, b, a_scale, b_scale, c, precision, context);
  }
  Call call;
  const ladder::ScaledGemm<ladder::e4m3> args{
      call.rows_as<const ladder::e4m3>(a), call.rows_as<const ladder::e4m3>(b),
      call.scales(a_scale), call.scales(b_scale), call.rows(c)};
  call.need(fp8);
  return call.run(ladder::fp8_wgmma::can_run(args, translate(context))
                      ? ladder::fp8_wgmma::gemm<ladder::e4m3>
                      : ladder::block_scaling::gemm,
                  args, context);
}

Status gemm_fp8(Matrix<const e4m3fnuz> a, Matrix<const e4m3fnuz> b, Matrix<const float> a_scale,
                Matrix<const float> b_scale, Matrix<bf16> c, Precision precision,
                const Context& context) {
  return multiply_columns<ladder::e4m3fnuz>(a, b, a_scale, b_scale, c, precision, context);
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

Status quantize_activations(Matrix<const bf16> x, Matrix<e4m3> values, Matrix<float> scales,
                            const Context& context) {
  return quantize<1>(x, values, scales, context);
}

Status quantize_weights(Matrix<const bf16> x, Matrix<e4m3> values, Matrix<float> scales,
                        const Context& context) {
  return quantize<ladder::scale_block>(x, values, scales, context);
}

Status add_rmsnorm(Matrix<const fp16> hidden, Matrix<const fp16> residual,
                   Matrix<const fp16> weight, float epsilon, Matrix<fp16> out,
                   Matrix<fp16> new_residual, const Context& context) {
  return normalize(hidden, residual, weight, epsilon, out, new_residual, context);
}

Status add_rmsnorm(Matrix<const bf16> hidden, Matrix<const bf16> residual,
                   Matrix<const bf16> weight, float epsilon, Matrix<bf16> out,
                   Matrix<bf16> new_residual, const Context& context) {
  return normalize(hidden, residual, weight, epsilon, out, new_residual, context);
}

Status add_rmsnorm_quantize(Matrix<const bf16> hidden, Matrix<const bf16> residual,
                            Matrix<const bf16> weight, float epsilon, Matrix<e4m3> values,
                            Matrix<float> scales, Matrix<bf16> new_residual,
                            const Context& context) {
  Call call;
  const ladder::AddNormQuantize args{call.rows(hidden),
                                     call.rows(residual),
                                     call.rows(weight),
                                     call.rows_as<ladder::e4m3>(values),
                                     call.scales(scales),
                                     call.rows(new_residual),
                                     epsilon};
  call.need(fp8);
  return call.run(ladder::norm_to_fp8::add_rmsnorm_quantize, args, context);
}

}  // namespace kernel_ladder
