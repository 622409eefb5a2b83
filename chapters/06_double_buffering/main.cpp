#include "common/harness/this_folder.hpp"
#include "common/jobs/gemm/binding.hpp"
#include "kernel.hpp"

namespace ladder::double_buffering {

const Registration chapter({.folder = this_folder, .tiling = tiling(), .forms = {form(gemm)}});

}  // namespace ladder::double_buffering
