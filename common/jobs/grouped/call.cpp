#include <algorithm>

#include "common/jobs/grouped/job.hpp"

namespace ladder {

GroupedCall::GroupedCall(Gate gate, const Call& call)
    : a(call.inputs[0]), ends(call.inputs[is_fp8(a.type) ? 4 : 2]), c(call.outputs[0]) {
  const int n = gate == Gate::none ? c.cols : 2 * c.cols;
  b = {call.inputs[1], ends.cols, n};
  if (!is_fp8(a.type)) return;
  a_scale = call.inputs[2];
  b_scale = {call.inputs[3], ends.cols, ceil_div(n, scale_block)};
}

GroupedCall GroupedCall::for_baseline(Gate gate, const Call& call) {
  const std::vector<View>& in = call.inputs;
  return {gate, is_fp8(in[0].type) ? Call{{in[5], in[6], in[4]}, call.outputs} : call};
}

std::vector<Group> GroupedCall::groups(Place place) const {
  std::vector<int> given(ends.cols);
  transfer(place, ends.data, given.data(), given.size() * sizeof(int));
  std::vector<Group> found;
  int start = 0;
  for (int expert = 0; expert < ends.cols; ++expert) {
    const int end = std::clamp(given[expert], start, a.rows);  // This is grouped.hpp's rule.
    if (end > start) found.push_back({expert, start, end - start});
    start = end;
  }
  return found;
}

Call GroupedCall::of(const Group& group) const {
  const auto [expert, row, rows] = group;
  Call call{{a.part({row, 0}, rows, a.cols), b[expert]}, {c.part({row, 0}, rows, c.cols)}};
  if (is_fp8(a.type)) {
    call.inputs.insert(call.inputs.end(),
                       {a_scale.part({0, row}, a_scale.rows, rows), b_scale[expert]});
  }
  return call;
}

}  // namespace ladder
