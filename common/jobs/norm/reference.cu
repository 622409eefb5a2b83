#include <cmath>

#include "common/harness/data/parallel.cuh"
#include "common/jobs/norm/job.hpp"
#include "common/jobs/quantize/job.hpp"

namespace ladder {
namespace {

struct Sum {
  View hidden;
  View residual;

  __host__ __device__ double operator()(Position at) const {
    return double{hidden.get(at)} + residual.get(at);
  }
};

}  // namespace

void norm_reference(Place place, const Call& call, NormOutput output) {
  const Sum x{call.inputs[0], call.inputs[1]};
  const View weight = call.inputs[2];
  const View out = call.outputs[0];
  const View new_residual = output == NormOutput::plain ? View{} : call.outputs[1];
  if (out.count() == 0) return;

  const Allocation memory(place, out.rows * sizeof(double));
  auto* rms = memory.data<double>();
  for_each(place, out.rows, [=] __host__ __device__(std::int64_t row) {
    double squares = 0;
    for (Position at{static_cast<int>(row), 0}; at.col < out.cols; ++at.col) {
      squares += x(at) * x(at);
    }
    rms[row] = sqrt(squares / out.cols + double{norm_epsilon});
  });
  for_each(place, out.count(), [=] __host__ __device__(std::int64_t index) {
    const Position at = out.position(index);
    out.set(at, static_cast<float>(x(at) / rms[at.row] * weight.get({0, at.col})));
    if (new_residual.data != nullptr) new_residual.set(at, static_cast<float>(x(at)));
  });
  if (output == NormOutput::fp8) quantize_reference(place, {{out}, {out, call.outputs[2]}}, 1);
  synchronize(place);
}

}  // namespace ladder
