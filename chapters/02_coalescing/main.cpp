#include "common/harness/this_folder.hpp"
#include "common/jobs/gemm/binding.hpp"
#include "kernel.hpp"

namespace ladder::coalescing {

const Registration chapter({.folder = this_folder, .tiling = tiling(), .forms = {form(gemm)}});

}  // namespace ladder::coalescing
