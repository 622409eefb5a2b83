#include "common/harness/this_folder.hpp"
#include "common/jobs/norm_gemm/binding.hpp"
#include "kernel.hpp"

namespace ladder::norm_to_fp8 {

const Job& chain_job();

const Registration chapter({.folder = this_folder,
                            .tiling = {128, scale_block, scale_block},
                            .forms = {{&chain_job(), erase_types<NormGemm>(norm_gemm)},
                                      with_mode(form(add_rmsnorm_quantize), "quantize",
                                                "Run the fused kernel alone, on ROWSxHIDDEN",
                                                {"norm"})},
                            .bench_suites = {"qkv"}});

}  // namespace ladder::norm_to_fp8
