#include "kernel.hpp"

namespace ladder::fused_epilogues {

template <typename T>
Status gemm_fp8(const FusedScaledGemm<T>& /*args*/, const Context& /*context*/) {
  return Status::unsupported("not written yet");
}

template Status gemm_fp8(const FusedScaledGemm<fp16>&, const Context&);
template Status gemm_fp8(const FusedScaledGemm<bf16>&, const Context&);

}  // namespace ladder::fused_epilogues
