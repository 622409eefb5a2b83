/// @file
/// The second kernel of the gated baseline: it reads the product once, and writes C once.

#include "common/core/launch.cuh"
#include "common/jobs/epilogue/job.hpp"
#include "common/tile/epilogue.cuh"
#include "common/tile/vector_access.cuh"

namespace ladder {
namespace {

constexpr int gate_threads = 256;

/// Each thread makes one vector of C. Aligned rows have both of its loads in flight together.
template <typename T>
__global__ void __launch_bounds__(gate_threads)
    harness_gate(GateEpilogue epilogue, Matrix<const T> gates, Matrix<const T> ups, Matrix<T> c) {
  const auto index = std::uint64_t{blockIdx.x} * gate_threads + threadIdx.x;
  const unsigned row_vectors = ceil_div(c.cols, vector_size<T>);
  if (index / row_vectors >= c.rows) return;
  const auto row = static_cast<int>(index / row_vectors);
  const int col = static_cast<int>(index % row_vectors) * vector_size<T>;
  Vector<T> gate;
  Vector<T> up;
  if (c.cols % vector_size<T> == 0) {
    gate = load_vector(&gates(row, col));
    up = load_vector(&ups(row, col));
  } else {
    gate = load_vector(gates, row, col);
    up = load_vector(ups, row, col);
  }
  Vector<T> out;
  for (int i = 0; i < vector_size<T>; ++i) out[i] = T(epilogue(float(gate[i]), float(up[i])));
  store_vector(c, row, col, out);
}

template <typename T>
Status launch_gate(Gate gate, const View& product, const View& c, const Context& context) {
  const std::int64_t vectors = std::int64_t{c.rows} * ceil_div(c.cols, vector_size<T>);
  const auto gates = product.as<const T>();
  return launch<harness_gate<T>>({ceil_div(vectors, gate_threads), gate_threads}, context,
                                 GateEpilogue(gate), gates, gates.from(0, c.cols), c.as<T>());
}

}  // namespace

Status elementwise_gate(Gate gate, const View& product, const View& c, const Context& context) {
  return c.type == ElementType::fp16 ? launch_gate<fp16>(gate, product, c, context)
                                     : launch_gate<bf16>(gate, product, c, context);
}

}  // namespace ladder
