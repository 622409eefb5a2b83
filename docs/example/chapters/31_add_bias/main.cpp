#include "common/harness/this_folder.hpp"
#include "common/jobs/add_bias/binding.hpp"
#include "kernel.hpp"

namespace ladder::bias {

const Registration chapter({.folder = this_folder,
                            .tiling = tiling(),
                            .forms = {form(add_bias)},
                            .bench_suites = {"large"}});

}  // namespace ladder::bias
