/// @file
/// Chapter 25's portable kernel in FP8. It is compiled apart, because its MMA needs sm_89.

#define LADDER_TEMPLATES_ONLY
#include "chapters/25_grouped_gemm/kernel.cu"

namespace ladder::grouped_gemm {

Status portable_gemm_fp8(const GroupedScaledGemm& args, const Context& context) {
  // With no usable GPU at all, the launch itself gives the better message.
  const int architecture = current_device().architecture;
  if (architecture != 0 && architecture < 89) {
    return Status::unsupported("FP8 needs a GPU of sm_89 or later");
  }
  return mma::run<e4m3>(args, context);
}

}  // namespace ladder::grouped_gemm
