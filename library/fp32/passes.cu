#include "passes.hpp"

#include "common/core/launch.cuh"
#include "common/tile/tile_order.hpp"

namespace ladder::fp32 {
namespace {

constexpr int threads = 256;
constexpr int side = warp_size;

/// A square tile. The extra column puts the elements of each column in different banks.
using Tile = float[side][side + 1];

/// Transposes a tile through shared memory, so that both the loads and the stores are coalesced.
__global__ void __launch_bounds__(threads)
    transpose_kernel(Matrix<const float> from, Matrix<float> to) {
  auto& tile = shared_memory<Tile>();
  const Position corner = tile_corner(from, side, side, blockIdx.x);
  from = from.from(corner.row, corner.col);
  to = to.from(corner.col, corner.row);
  const int lane = threadIdx.x % side;
  const int warp = threadIdx.x / side;
#pragma unroll
  for (int i = 0; i < side; i += threads / side) {
    if (from.contains(warp + i, lane)) tile[warp + i][lane] = from(warp + i, lane);
  }
  __syncthreads();
#pragma unroll
  for (int i = 0; i < side; i += threads / side) {
    if (to.contains(warp + i, lane)) to(warp + i, lane) = tile[lane][warp + i];
  }
}

/// Returns SiLU or GELU of `g`, with the accurate exponential. GELU is written with a sigmoid,
/// (1 + tanh x)/2 = sigmoid 2x, because 1 + tanh x would cancel where x is negative.
__device__ float activation(Gate gate, float g) {
  constexpr float gelu_factor = 1.5957691216F;  // 2·√(2/π)
  constexpr float gelu_cubic = 0.044715F;
  const float x = gate == Gate::silu ? g : gelu_factor * g * (1 + gelu_cubic * g * g);
  return g / (1 + expf(-x));
}

/// Gives each thread one element of C.
__global__ void __launch_bounds__(threads)
    epilogue_kernel(Epilogue<float> epilogue, Matrix<const float> product, Matrix<float> c) {
  const auto [row, first] = tile_corner(c, 1, threads, blockIdx.x);
  const int col = first + static_cast<int>(threadIdx.x);
  if (col >= c.cols) return;
  float value = product(row, col);
  if (epilogue.gated()) value = activation(epilogue.gate, value) * product(row, c.cols + col);
  if (epilogue.bias.data != nullptr) value += epilogue.bias(0, col);
  if (epilogue.residual.data != nullptr) value += epilogue.residual(row, col);
  c(row, col) = value;
}

}  // namespace

Status transpose(const Matrix<const float>& from, const Matrix<float>& to, const Context& context) {
  if (from.empty()) return {};
  const Grid grid{tile_count(from, side, side), threads, sizeof(Tile)};
  return launch<transpose_kernel>(grid, context, from, to);
}

Status apply(const Epilogue<float>& epilogue, const Matrix<const float>& product,
             const Matrix<float>& c, const Context& context) {
  const Grid grid{tile_count(c, 1, threads), threads};
  return launch<epilogue_kernel>(grid, context, epilogue, product, c);
}

}  // namespace ladder::fp32
