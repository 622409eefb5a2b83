#include "common/harness/this_folder.hpp"
#include "common/jobs/gemm/binding.hpp"
#include "kernel.hpp"
#include "steps/steps.hpp"

namespace ladder::decode {

const Registration chapter(
    {.folder = this_folder,
     .tiling = tiling(),
     .forms = {form(gemm<fp16>, variants<fp16>), form(gemm<bf16>, variants<bf16>)},
     .needs_aligned_rows = true,
     .takes_pdl = true,
     .default_shape = {16, 4096, 14336},
     .bench_suites = {"decode"},
     .steps = {step("GEMV", steps::gemv), step("narrow strips", steps::strips),
               step("split-K", steps::split_k)},
     .step_shapes = {{1, 4096, 14336}, {64, 4096, 14336}}});

}  // namespace ladder::decode
