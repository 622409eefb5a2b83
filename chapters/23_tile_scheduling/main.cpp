#include "common/harness/this_folder.hpp"
#include "common/jobs/gemm/binding.hpp"
#include "kernel.hpp"
#include "steps/steps.hpp"

namespace ladder::tile_scheduling {

const Registration chapter(
    {.folder = this_folder,
     .tiling = tiling(),
     .forms = {form(gemm<GemmNT<fp16>>, variants<GemmNT<fp16>>),
               form(gemm<GemmNT<bf16>>, variants<GemmNT<bf16>>),
               kn_form(form(gemm<GemmNN<fp16>>, variants<GemmNN<fp16>>)),
               kn_form(form(gemm<GemmNN<bf16>>, variants<GemmNN<bf16>>))},
     .needs_aligned_rows = true,
     .takes_pdl = true,
     .bench_suites = {},
     .steps = {step("128x256 tiles", steps::large_tiles), step("128x128 tiles", steps::small_tiles),
               step("multicast", steps::multicast), step("ping-pong", steps::ping_pong),
               step("split-K", steps::split_k), step("stream-K", steps::stream_k)},
     .step_shapes = {{5632, 384, 4096},
                     {4096, 4096, 512},
                     {256, 1024, 16384},
                     {1024, 1024, 512},
                     {1280, 2048, 8192}}});

}  // namespace ladder::tile_scheduling
