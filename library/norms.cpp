/// @file
/// Which chapter answers each of the installed header's norms and quantisers.

#include "call.hpp"
#include "chapters/16_fp8_block_scaling/kernel.hpp"
#include "chapters/20_fused_rmsnorm/kernel.hpp"
#include "chapters/21_norm_to_fp8/kernel.hpp"
#include "kernel_ladder/kernels.hpp"

namespace kernel_ladder {
namespace {

template <int block_rows, typename T>
Status quantize_blocks(Matrix<const T> x, Matrix<e4m3> values, Matrix<float> scales,
                       const Context& context) {
  Call call;
  const ladder::Quantization<block_rows, T> args{call.rows(x), call.rows_as<ladder::e4m3>(values),
                                                 call.scales(scales)};
  call.need(fp8);
  return call.run(ladder::block_scaling::quantize<block_rows, T>, args, context);
}

template <typename T>
Status quantize_either(Matrix<const T> x, Blocks blocks, Matrix<e4m3> values, Matrix<float> scales,
                       const Context& context) {
  switch (blocks) {
    case Blocks::activations:
      return quantize_blocks<1>(x, values, scales, context);
    case Blocks::weights:
      return quantize_blocks<ladder::scale_block>(x, values, scales, context);
  }
  return {Status::Code::refused, "the blocks are neither those of activations nor of weights"};
}

/// Calls `launcher`, which may take the norm with or without its options.
template <typename Launcher, typename T>
Status normalize(Launcher launcher, Matrix<const T> hidden, const Norm<T>& norm, Matrix<T> out,
                 const Context& context) {
  Call call;
  const ladder::WithOptions<ladder::AddNorm<T>> args{
      {call.rows(hidden), call.rows(norm.residual), call.rows(norm.weight), call.rows(out),
       call.rows(norm.new_residual), norm.epsilon},
      norm.weight_offset};
  return call.run(launcher, args, context);
}

/// Does what `normalize` does, for a launcher that also quantises.
template <typename Launcher, typename T>
Status normalize_to_fp8(Launcher launcher, Matrix<const T> hidden, const Norm<T>& norm,
                        Matrix<e4m3> values, Matrix<float> scales, const Context& context) {
  Call call;
  const ladder::WithOptions<ladder::AddNormToFp8<T>> args{
      {call.rows(hidden), call.rows(norm.residual), call.rows(norm.weight),
       call.rows_as<ladder::e4m3>(values), call.scales(scales), call.rows(norm.new_residual),
       norm.epsilon},
      norm.weight_offset};
  call.need(fp8);
  return call.run(launcher, args, context);
}

}  // namespace

Status quantize_activations(Matrix<const bf16> x, Matrix<e4m3> values, Matrix<float> scales,
                            const Context& context) {
  return quantize(x, Blocks::activations, values, scales, context);
}

Status quantize_weights(Matrix<const bf16> x, Matrix<e4m3> values, Matrix<float> scales,
                        const Context& context) {
  return quantize(x, Blocks::weights, values, scales, context);
}

Status quantize(Matrix<const bf16> x, Blocks blocks, Matrix<e4m3> values, Matrix<float> scales,
                const Context& context) {
  return quantize_either(x, blocks, values, scales, context);
}

Status quantize(Matrix<const fp16> x, Blocks blocks, Matrix<e4m3> values, Matrix<float> scales,
                const Context& context) {
  return quantize_either(x, blocks, values, scales, context);
}

Status add_rmsnorm(Matrix<const fp16> hidden, Matrix<const fp16> residual,
                   Matrix<const fp16> weight, float epsilon, Matrix<fp16> out,
                   Matrix<fp16> new_residual, const Context& context) {
  return normalize(ladder::fused_rmsnorm::add_rmsnorm<fp16>, hidden,
                   {weight, epsilon, 0, residual, new_residual}, out, context);
}

Status add_rmsnorm(Matrix<const bf16> hidden, Matrix<const bf16> residual,
                   Matrix<const bf16> weight, float epsilon, Matrix<bf16> out,
                   Matrix<bf16> new_residual, const Context& context) {
  return normalize(ladder::fused_rmsnorm::add_rmsnorm<bf16>, hidden,
                   {weight, epsilon, 0, residual, new_residual}, out, context);
}

Status add_rmsnorm_quantize(Matrix<const bf16> hidden, Matrix<const bf16> residual,
                            Matrix<const bf16> weight, float epsilon, Matrix<e4m3> values,
                            Matrix<float> scales, Matrix<bf16> new_residual,
                            const Context& context) {
  return normalize_to_fp8(ladder::norm_to_fp8::add_rmsnorm_quantize, hidden,
                          {weight, epsilon, 0, residual, new_residual}, values, scales, context);
}

Status rmsnorm(Matrix<const fp16> hidden, const Norm<fp16>& norm, Matrix<fp16> out,
               const Context& context) {
  return normalize(ladder::fused_rmsnorm::rmsnorm<fp16>, hidden, norm, out, context);
}

Status rmsnorm(Matrix<const bf16> hidden, const Norm<bf16>& norm, Matrix<bf16> out,
               const Context& context) {
  return normalize(ladder::fused_rmsnorm::rmsnorm<bf16>, hidden, norm, out, context);
}

Status rmsnorm(Matrix<const float> hidden, const Norm<float>& norm, Matrix<float> out,
               const Context& context) {
  return normalize(ladder::fused_rmsnorm::rmsnorm<float>, hidden, norm, out, context);
}

Status rmsnorm_quantize(Matrix<const bf16> hidden, const Norm<bf16>& norm, Matrix<e4m3> values,
                        Matrix<float> scales, const Context& context) {
  return normalize_to_fp8(ladder::norm_to_fp8::rmsnorm_quantize<bf16>, hidden, norm, values, scales,
                          context);
}

Status rmsnorm_quantize(Matrix<const fp16> hidden, const Norm<fp16>& norm, Matrix<e4m3> values,
                        Matrix<float> scales, const Context& context) {
  return normalize_to_fp8(ladder::norm_to_fp8::rmsnorm_quantize<fp16>, hidden, norm, values, scales,
                          context);
}

}  // namespace kernel_ladder
