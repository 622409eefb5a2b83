#include "common/harness/this_folder.hpp"
#include "common/jobs/fp8/binding.hpp"
#include "kernel.hpp"

namespace ladder::fp8_layouts {

std::vector<Finding> study();

template <typename T>
Form fast_form(const std::vector<std::string>& suites) {
  Form result = with_mode(form(fast<T>), "fast", "Multiply in FP8, which is less precise", suites);
  result.job = &column_major_fp8_job(element_type_of<T>, false);
  return result;
}

const Registration chapter({.folder = this_folder,
                            .tiling = tiling(),
                            .forms = {form(precise<e4m3fnuz>), form(precise<e4m3>),
                                      fast_form<e4m3fnuz>({"deepseek"}), fast_form<e4m3>({})},
                            .bench_suites = {"deepseek"},
                            .study = study});

}  // namespace ladder::fp8_layouts
