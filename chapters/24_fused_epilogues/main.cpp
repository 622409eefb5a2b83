#include "common/harness/this_folder.hpp"
#include "common/jobs/epilogue/binding.hpp"
#include "kernel.hpp"
#include "steps/steps.hpp"

namespace ladder::fused_epilogues {
namespace {

constexpr Fusion swiglu{.gate = Gate::silu};
constexpr Fusion both_addends{.bias = true, .residual = true};

std::vector<Form> all_forms() {
  std::vector<Form> forms;
  // Each mode comes in every type that has it. bf16 is the default, and is timed on the suites.
  const auto add = [&](const Fusion& fusion, const char* mode, const char* help,
                       const std::vector<std::string>& suites = {}) {
    forms.push_back(with_mode(fused_form(fusion, gemm<bf16>, variants<bf16>), mode, help, suites));
    forms.push_back(with_mode(fused_form(fusion, gemm<fp16>, variants<fp16>), mode, help, {}));
    if (fusion.layout == BLayout::k_by_n) return;
    forms.push_back(with_mode(fused_form(fusion, gemm_fp8<bf16>), mode, help, {}));
  };
  add(swiglu, "", "");
  add({.gate = Gate::gelu_tanh}, "geglu", "GeGLU, in place of SwiGLU");
  add({.bias = true}, "bias", "Add a bias, in place of SwiGLU", {"addends"});
  add({.residual = true}, "residual", "Add a residual, in place of SwiGLU", {"addends"});
  add(both_addends, "bias-residual", "Add both");
  add({.gate = Gate::silu, .layout = BLayout::k_by_n}, "kn", "SwiGLU with B as KxN; not in FP8");
  add({.bias = true, .residual = true, .layout = BLayout::k_by_n}, "bias-residual-kn",
      "Add both, with B as KxN; not in FP8");
  forms.push_back(with_mode(fused_form(swiglu, gemm_fp8<fp16>), "fp8-to-fp16",
                            "SwiGLU in FP8, with C in fp16 in place of bf16", {}));
  forms.push_back(with_mode(fused_form(both_addends, gemm_fp8<fp16>), "bias-residual-fp8-to-fp16",
                            "Add both in FP8, with them and C in fp16", {}));
  return forms;
}

Chapter describe() {
  const std::vector<Form> forms = all_forms();
  const auto step = [&](const char* name, auto* launcher) {
    return Step{name, {forms.front().job, erase_fused<FusedGemm, bf16>(swiglu, launcher)}};
  };
  return {.folder = this_folder,
          .tiling = tiling(),
          .forms = forms,
          .takes_pdl = true,
          .bench_suites = {"swiglu"},
          .steps = {step("two kernels", steps::two_kernels),
                    step("gate in registers", steps::gate_in_registers)},
          .step_shapes = {{128, 28672, 4096}, {2048, 28672, 512}}};
}

}  // namespace

const Registration chapter(describe());

}  // namespace ladder::fused_epilogues
