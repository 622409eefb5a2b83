#include "kernel.hpp"

namespace ladder::fused_epilogues {

template <typename T>
Status basic_gemm(const FusedGemm<T>& /*args*/, const Context& /*context*/) {
  return Status::unsupported("not written yet");
}

template Status basic_gemm(const FusedGemm<fp16>&, const Context&);
template Status basic_gemm(const FusedGemm<bf16>&, const Context&);

Tiling tiling() { return {128, 256, 64, 4, 2}; }

}  // namespace ladder::fused_epilogues
