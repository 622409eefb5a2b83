#include "common/harness/this_folder.hpp"
#include "common/jobs/norm/binding.hpp"
#include "kernel.hpp"
#include "steps/steps.hpp"

namespace ladder::fused_rmsnorm {

const Registration chapter({.folder = this_folder,
                            .tiling = tiling(),
                            .forms = with_serving_forms({form(add_rmsnorm<bf16>, variants<bf16>),
                                                         form(add_rmsnorm<fp16>, variants<fp16>)}),
                            .takes_pdl = true,
                            .bench_suites = {"norm", "hidden-sizes"},
                            .steps = {step("fused", steps::fused),
                                      step("loads first", steps::loads_first)},
                            .step_shapes = {{1, 4096}, {64, 4096}}});

}  // namespace ladder::fused_rmsnorm
