#include "common/harness/this_folder.hpp"
#include "common/jobs/gemm/binding.hpp"
#include "kernel.hpp"

namespace ladder::async_copies {

const Registration chapter({.folder = this_folder,
                            .tiling = tiling(),
                            .forms = {form(gemm<fp16>), form(gemm<bf16>)}});

}  // namespace ladder::async_copies
