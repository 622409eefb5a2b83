#include "common/harness/this_folder.hpp"
#include "common/jobs/gemm/binding.hpp"
#include "kernel.hpp"

namespace ladder::warp_specialization {

const Registration chapter(
    {.folder = this_folder, .tiling = tiling(), .forms = {form(gemm)}, .needs_aligned_rows = true});

}  // namespace ladder::warp_specialization
