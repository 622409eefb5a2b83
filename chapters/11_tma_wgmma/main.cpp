#include "common/harness/this_folder.hpp"
#include "common/jobs/copy/binding.hpp"
#include "common/jobs/gemm/binding.hpp"
#include "kernel.hpp"
#include "steps/steps.hpp"

namespace ladder::tma_wgmma {

const Registration chapter(
    {.folder = this_folder,
     .tiling = tiling(),
     .forms = {form(gemm), with_mode(form(steps::copy), "copy",
                                     "Copy a matrix with TMA, in place of the product", {})},
     .needs_aligned_rows = true,
     .steps = {step("TMA loads", steps::tma_loads), step("wgmma", steps::wgmma)}});

}  // namespace ladder::tma_wgmma
