#include "common/harness/this_folder.hpp"
#include "common/jobs/fp8/binding.hpp"
#include "common/jobs/quantize/binding.hpp"
#include "kernel.hpp"

namespace ladder::block_scaling {

std::vector<Finding> study();

const Registration chapter({.folder = this_folder,
                            .tiling = tiling(),
                            .forms = {form(gemm),
                                      with_mode(form(quantize<1>), "quantize",
                                                "Quantise ROWSxCOLS in 1x128 blocks instead",
                                                {"large"}),
                                      with_mode(form(quantize<scale_block>), "quantize-weights",
                                                "The same in 128x128 blocks", {"large"})},
                            .bench_suites = {},
                            .study = study});

}  // namespace ladder::block_scaling
