#include "host_gemm.hpp"

#include "common/jobs/gemm/job.hpp"

namespace ladder {

Status host_gemm(const Call& call, const Context& /*context*/) {
  const View& a = call.inputs[0];
  const View& b = call.inputs[1];
  const View& c = call.outputs[0];
  for (std::int64_t i = 0; i < c.count(); ++i) {
    const auto [row, col] = c.position(i);
    float sum = 0;
    for (int k = 0; k < a.cols; ++k) {
      sum += a.get({row, k}) *
             b.get(usual_b_layout(b.type) == BLayout::n_by_k ? Position{col, k} : Position{k, col});
    }
    c.set({row, col}, sum);
  }
  return {};
}

}  // namespace ladder
