#include "common/harness/this_folder.hpp"
#include "common/jobs/gemm/binding.hpp"
#include "kernel.hpp"

namespace ladder::autotuning {

const Registration chapter({.folder = this_folder,
                            .tiling = tiling(),
                            .forms = {form(gemm, variants)},
                            .tunes_on_first_use = true,
                            .bench_suites = {"square", "skinny"}});

}  // namespace ladder::autotuning
