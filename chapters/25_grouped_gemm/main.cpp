#include "common/harness/this_folder.hpp"
#include "common/jobs/grouped/binding.hpp"
#include "kernel.hpp"
#include "steps/steps.hpp"

namespace ladder::grouped_gemm {
namespace {

std::vector<Form> grouped_forms() {
  std::vector<Form> forms;
  // Each mode comes in every type, and bf16 is the default.
  const auto add = [&](const Grouping& grouping, const char* mode, const char* help,
                       const std::vector<std::string>& bf16_suites = {},
                       const std::vector<std::string>& fp8_suites = {}) {
    const Form in_bf16 = grouped_form(grouping, gemm<bf16>, variants<bf16>);
    const Form in_fp16 = grouped_form(grouping, gemm<fp16>, variants<fp16>);
    const Form in_fp8 = grouped_form(grouping, gemm_fp8, variants_fp8);
    forms.push_back(with_mode(in_bf16, mode, help, bf16_suites));
    forms.push_back(with_mode(in_fp16, mode, help, {}));
    forms.push_back(with_mode(in_fp8, mode, help, fp8_suites));
  };
  add({}, "", "", {}, {"experts"});
  add({.routing = Routing::skewed}, "skewed", "Give half the rows to a sixteenth of the experts",
      {"experts"});
  add({.gate = Gate::silu}, "swiglu", "SwiGLU; N counts the gate weights and the up weights");
  add({.gate = Gate::gelu_tanh}, "geglu", "GeGLU, likewise");
  return forms;
}

}  // namespace

const Registration chapter({.folder = this_folder,
                            .tiling = tiling(),
                            .forms = grouped_forms(),
                            .takes_pdl = true,
                            .bench_suites = {"experts"},
                            .steps = {step("a launch for each expert", steps::launch_each),
                                      step("one persistent kernel", steps::persistent),
                                      step("swap A and B", steps::swap_ab),
                                      step("a width for each tile", steps::any_width)},
                            .step_shapes = {{128, 8, 128, 1536, 2048},
                                            {8, 2, 1024, 4096, 14336},
                                            {8, 2, 8192, 4096, 14336}}});

}  // namespace ladder::grouped_gemm
