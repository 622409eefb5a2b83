#include "chapters/15_production_shapes/kernel.hpp"
#include "kernel.hpp"

namespace ladder::fused_epilogues {

template <typename T>
Status gemm(const FusedGemm<T>& args, const Context& context) {
  if (args.epilogue.adds() || args.epilogue.gated()) return basic_gemm(args, context);
  return args.b_is_kn ? production::gemm_nn<T>({args.a, args.b, args.c}, context)
                      : production::gemm<T>({args.a, args.b, args.c}, context);
}
template <typename T>
std::size_t workspace_bytes(const FusedGemm<T>& args) {
  return args.epilogue.gated() ? 0 : production::workspace_bytes<T>(args);
}
template <typename T>
std::vector<Variant<FusedGemm<T>>> variants(const FusedGemm<T>& /*args*/) {
  return {};
}
template Status gemm(const FusedGemm<fp16>&, const Context&);
template Status gemm(const FusedGemm<bf16>&, const Context&);
template std::size_t workspace_bytes(const FusedGemm<fp16>&);
template std::size_t workspace_bytes(const FusedGemm<bf16>&);
template std::vector<Variant<FusedGemm<fp16>>> variants(const FusedGemm<fp16>&);
template std::vector<Variant<FusedGemm<bf16>>> variants(const FusedGemm<bf16>&);

}  // namespace ladder::fused_epilogues
