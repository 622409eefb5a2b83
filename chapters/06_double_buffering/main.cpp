#include "common/harness/this_folder.hpp"
#include "common/jobs/gemm/binding.hpp"
#include "kernel.hpp"
#include "steps/steps.hpp"

namespace ladder::double_buffering {

const Registration chapter({.folder = this_folder,
                            .tiling = tiling(),
                            .forms = {form(gemm)},
                            .steps = {step("plain double buffer", steps::double_buffer)},
                            .step_shapes = {{1024, 1024, 1024}}});

}  // namespace ladder::double_buffering
