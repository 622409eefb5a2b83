/// @file
/// Chapter 16: from bf16 or fp16 to e4m3 and block scales, reading each value once.
///
/// A thread block loads a tile of 128 columns and keeps it in registers, because no value can be
/// scaled until all the values that share its scale have been seen.

#include "common/core/launch.cuh"
#include "common/ptx/griddepcontrol.cuh"
#include "common/tile/tile_order.hpp"
#include "common/tile/vector_access.cuh"
#include "common/tile/warp_layout.hpp"
#include "kernel.hpp"
#include "scale.cuh"

namespace ladder::block_scaling {
namespace {

constexpr int threads = 256;
constexpr int warps = threads / warp_size;
constexpr int lanes_per_row = scale_block / vector_size<bf16>;
constexpr int rows_at_once = threads / lanes_per_row;

/// The rows of a thread block's tile. Weights need all 128 rows that share a scale. Activations
/// have a scale for each row, and with a smaller tile more thread blocks fit on an SM.
template <int block_rows>
constexpr int tile_rows = block_rows == 1 ? 64 : scale_block;

/// Returns a vector's largest absolute value. `fmaxf` ignores NaN, so one NaN does not spoil its
/// block's scale.
template <typename T>
__device__ float amax_of(const Vector<T>& vector) {
  float amax = 0;
  for (const T value : vector.element) amax = fmaxf(amax, fabsf(float(value)));
  return amax;
}

/// Returns the maximum of `value` over the thread block. Every thread must call this.
__device__ float block_reduce_max(float value) {
  auto& of_warp = shared_memory<float[warps]>();
  value = warp_reduce_max<warp_size>(value);
  if (threadIdx.x % warp_size == 0) of_warp[threadIdx.x / warp_size] = value;
  __syncthreads();
  for (const float other : of_warp) value = fmaxf(value, other);
  return value;
}

/// Quantises one vector and stores its eight codes: in one store if the tile is `whole`, and
/// otherwise byte by byte, up to the matrix's edge.
template <typename T>
__device__ void store_values(const Matrix<e4m3>& values, Position at, const Vector<T>& x,
                             float inverse, bool whole) {
  constexpr int count = vector_size<T>;
  const std::uint64_t bytes = to_codes(x.element, inverse);
  if (whole) {
    *reinterpret_cast<std::uint64_t*>(&values(at.row, at.col)) = bytes;
    return;
  }
#pragma unroll 1
  for (int i = 0; i < count && values.contains(at.row, at.col + i); ++i) {
    values(at.row, at.col + i) = {static_cast<std::uint8_t>(bytes >> 8 * i)};
  }
}

/// Quantises the tile whose top left is `tile`. `whole` says that it lies inside the matrix and
/// that its rows are aligned, so that loads and stores need no guards.
template <int block_rows, bool whole, typename T>
__device__ void quantize_tile(const Quantization<block_rows, T>& args, Position tile) {
  constexpr int count = tile_rows<block_rows> / rows_at_once;
  const auto x = args.x.from(tile.row, tile.col);
  const auto values = args.values.from(tile.row, tile.col);
  const auto [first, col] = vector_position<T>(threadIdx.x, scale_block);

  Vector<T> vectors[count];
#pragma unroll
  for (int v = 0; v < count; ++v) {
    const int row = first + v * rows_at_once;
    vectors[v] = whole ? load_vector(&x(row, col)) : load_vector(x, row, col);
  }
  float amax = 0;
  if constexpr (block_rows > 1) {
    for (const auto& vector : vectors) amax = fmaxf(amax, amax_of(vector));
    amax = block_reduce_max(amax);
  }
#pragma unroll
  for (int v = 0; v < count; ++v) {
    const int row = first + v * rows_at_once;
    if constexpr (block_rows == 1) {
      amax = warp_reduce_max<lanes_per_row>(amax_of(vectors[v]));
    }
    const Scale scale = scale_for(amax);
    store_values(values, {row, col}, vectors[v], scale.inverse, whole);
    if (col == 0 && row % block_rows == 0 && row < x.rows) {
      args.scales((tile.row + row) / block_rows, tile.col / scale_block) = scale.value;
    }
  }
}

template <int block_rows, typename T>
__global__ void __launch_bounds__(threads) quantize_kernel(Quantization<block_rows, T> args) {
  constexpr int rows = tile_rows<block_rows>;
  const Position tile = tile_corner(args.x, rows, scale_block, blockIdx.x);
  ptx::griddepcontrol_wait_and_launch_dependents();
  if (whole_tile(args.x.from(tile.row, tile.col), rows, scale_block) &&
      args.values.rows_aligned()) {
    quantize_tile<block_rows, true>(args, tile);
  } else {
    quantize_tile<block_rows, false>(args, tile);
  }
}

}  // namespace

template <int block_rows, typename T>
Status quantize(const Quantization<block_rows, T>& args, const Context& context) {
  if (const auto status = early_exit(args)) return *status;
  const Grid grid{
      .blocks = tile_count(args.x, tile_rows<block_rows>, scale_block),
      .threads = threads,
      .shared_bytes = sizeof(float[warps]),
      .dependent = context.pdl && ptx::has_griddepcontrol(current_device().architecture)};
  return launch<quantize_kernel<block_rows, T>>(grid, context, args);
}

template Status quantize(const Quantization<1>&, const Context&);
template Status quantize(const Quantization<scale_block>&, const Context&);
template Status quantize(const Quantization<1, fp16>&, const Context&);
template Status quantize(const Quantization<scale_block, fp16>&, const Context&);

}  // namespace ladder::block_scaling
