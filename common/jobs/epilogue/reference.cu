#include <algorithm>
#include <cmath>
#include <numbers>

#include "common/harness/data/parallel.cuh"
#include "common/jobs/epilogue/job.hpp"

namespace ladder {
namespace {

/// The activations as they are defined, which is not the form that the kernels compute.
__host__ __device__ double activation(Gate gate, double g) {
  if (gate == Gate::silu) return g / (1 + exp(-g));
  return g / 2 * (1 + tanh(sqrt(2 / std::numbers::pi) * (g + 0.044715 * g * g * g)));
}

void add_reference(Place place, const Fusion& fusion, const FusedCall& call) {
  fusion.product().reference(place, call.product);
  const View c = call.product.outputs[0];
  const View bias = call.bias;
  const View residual = call.residual;
  for_each(place, c.count(), [=] __host__ __device__(std::int64_t index) {
    const Position at = c.position(index);
    double sum = c.get(at);
    if (bias.count() > 0) sum += bias.get({0, at.col});
    if (residual.count() > 0) sum += residual.get(at);
    c.set(at, static_cast<float>(sum));
  });
}

/// The product is twice as large as C, so it is computed for a band of rows at a time.
void gate_reference(Place place, const Fusion& fusion, const Call& call) {
  constexpr int band_elements = 1 << 25;
  const View& whole = call.outputs[0];
  if (whole.count() == 0) return;
  const int n = 2 * whole.cols;
  const int band = std::clamp(band_elements / n, 1, whole.rows);
  const Allocation memory(place, sizeof(float) * band * n);
  const Gate gate = fusion.gate;
  for (int top = 0, rows = 0; top < whole.rows; top += rows) {
    rows = min(band, whole.rows - top);
    const View product{memory.data(), ElementType::fp32, rows, n, n};
    std::vector<View> inputs = call.inputs;
    inputs[0] = inputs[0].part({top, 0}, rows, inputs[0].cols);
    if (fusion.fp8) inputs[2] = inputs[2].part({0, top}, inputs[2].rows, rows);  // A's scales.
    fusion.product().reference(place, {inputs, {product}});

    const View c = whole.part({top, 0}, rows, whole.cols);
    for_each(place, c.count(), [=] __host__ __device__(std::int64_t index) {
      const Position at = c.position(index);
      const double up = product.get({at.row, c.cols + at.col});
      c.set(at, static_cast<float>(activation(gate, product.get(at)) * up));
    });
  }
  synchronize(place);
}

}  // namespace

void epilogue_reference(Place place, const Fusion& fusion, const Call& call) {
  if (fusion.gated()) return gate_reference(place, fusion, call);
  add_reference(place, fusion, FusedCall(fusion, call));
}

void scale(Place place, const View& view, float factor) {
  for_each(place, view.count(), [=] __host__ __device__(std::int64_t index) {
    view.set(view.position(index), factor * view.get(view.position(index)));
  });
}

}  // namespace ladder
