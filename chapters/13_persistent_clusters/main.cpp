#include "common/harness/this_folder.hpp"
#include "common/jobs/gemm/binding.hpp"
#include "kernel.hpp"
#include "steps/steps.hpp"

namespace ladder::persistent_clusters {

const Registration chapter(
    {.folder = this_folder,
     .tiling = tiling(),
     .forms = {form(gemm<fp16>, variants<fp16>), form(gemm<bf16>, variants<bf16>)},
     .needs_aligned_rows = true,
     .takes_pdl = true,
     .bench_suites = {"square", "prefill"},
     .steps = {step("persistent", steps::persistent), step("tile order", steps::tile_order),
               step("multicast", steps::multicast), step("TMA store", steps::tma_store),
               step("hidden epilogue", steps::hidden_epilogue)},
     .step_shapes = {{8192, 8192, 8192}, {8192, 8192, 512}}});

}  // namespace ladder::persistent_clusters
