#include "common/harness/this_folder.hpp"
#include "common/jobs/gemm/binding.hpp"
#include "kernel.hpp"
#include "steps/steps.hpp"

namespace ladder::warp_tiling {

const Registration chapter({.folder = this_folder,
                            .tiling = tiling(),
                            .forms = {form(gemm)},
                            .steps = {step("vector loads", steps::vector_loads),
                                      step("transposed tile", steps::transposed_tile),
                                      step("warp tiles", steps::warp_tiles)}});

}  // namespace ladder::warp_tiling
