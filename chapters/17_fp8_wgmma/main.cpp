#include "common/harness/this_folder.hpp"
#include "common/jobs/fp8/binding.hpp"
#include "kernel.hpp"
#include "steps/steps.hpp"

namespace ladder::fp8_wgmma {

std::vector<Finding> study();

const Registration chapter({.folder = this_folder,
                            .tiling = tiling(),
                            .forms = {form(gemm<e4m3>, variants)},
                            .needs_aligned_rows = true,
                            .takes_pdl = true,
                            .bench_suites = {"deepseek", "decode"},
                            .bench_against_all = true,
                            .steps = {step("promotion", steps::promotion),
                                      step("early scales", steps::early_scales),
                                      step("three consumers", steps::three_consumers)},
                            .step_shapes = {{6144, 4608, 7168}},
                            .study = study});

}  // namespace ladder::fp8_wgmma
