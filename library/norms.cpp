/// @file
/// Which chapter answers each of the installed header's norms and quantisers.

#include "call.hpp"
#include "chapters/16_fp8_block_scaling/kernel.hpp"
#include "chapters/20_fused_rmsnorm/kernel.hpp"
#include "chapters/21_norm_to_fp8/kernel.hpp"
#include "kernel_ladder/kernels.hpp"

namespace kernel_ladder {
namespace {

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
