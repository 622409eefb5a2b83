#include "common/harness/this_folder.hpp"
#include "common/jobs/norm/binding.hpp"
#include "kernel.hpp"

namespace ladder::rmsnorm {

constexpr bool rounds_sum = true;

const Registration chapter(
    {.folder = this_folder,
     .tiling = tiling(),
     .forms = with_serving_forms({form(add_rmsnorm<bf16>), form(add_rmsnorm<fp16>)}, rounds_sum),
     .bench_suites = {"norm"}});

}  // namespace ladder::rmsnorm
