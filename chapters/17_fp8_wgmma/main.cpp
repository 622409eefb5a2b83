#include "common/harness/this_folder.hpp"
#include "common/jobs/fp8/binding.hpp"
#include "kernel.hpp"

namespace ladder::fp8_wgmma {

std::vector<Finding> study();

const Registration chapter({.folder = this_folder,
                            .tiling = tiling(),
                            .forms = {form(gemm<e4m3>, variants)},
                            .needs_aligned_rows = true,
                            .takes_pdl = true,
                            .bench_suites = {"deepseek", "decode"},
                            .bench_against_all = true,
                            .study = study});

}  // namespace ladder::fp8_wgmma
