/// @file
/// Repacking (chapter 15): operands whose rows do not start on 16 bytes are copied to the
/// workspace, where they do. The copy runs at the speed of memory, and the fastest kernels can then
/// read them.
#pragma once

#include <cstring>

#include "common/core/launch.cuh"
#include "common/core/workspace.hpp"
#include "common/ptx/griddepcontrol.cuh"
#include "common/tile/tensor_map.hpp"
#include "common/tile/tile_order.hpp"
#include "common/tile/vector_access.cuh"

namespace ladder {
namespace repacking {

constexpr int warps = 8;    // A block copies a piece of this many rows, one for each warp.
constexpr int vectors = 4;  // Each lane has this many vectors in flight.

template <typename T>
constexpr int tile_cols = vectors * warp_size * vector_size<T>;

template <typename T>
struct Copy {
  Matrix<const T> source;
  Matrix<T> target;
};

/// Reads the 16 bytes at (row, col), wherever they start. It loads the five aligned words that hold
/// them, and shifts each by the misalignment. At a row's ends it reads element by element.
template <typename T>
__device__ Vector<T> load_unaligned(const Matrix<const T>& matrix, int row, int col) {
  constexpr int word_bytes = 4;
  constexpr int count = vector_bytes / word_bytes;
  if (col == 0 || matrix.cols - col < 2 * vector_size<T>) return load_vector(matrix, row, col);
  const auto* first = reinterpret_cast<const unsigned char*>(&matrix(row, col));
  const unsigned offset = reinterpret_cast<std::uintptr_t>(first) % word_bytes;
  const auto* words = reinterpret_cast<const std::uint32_t*>(first - offset);
  std::uint32_t shifted[count];
#pragma unroll
  for (int i = 0; i < count; ++i) shifted[i] = __funnelshift_r(words[i], words[i + 1], 8 * offset);
  Vector<T> vector;
  std::memcpy(static_cast<void*>(&vector), shifted, vector_bytes);
  return vector;
}

/// Copies both operands in one launch. The first `a_tiles` blocks take A, and the others B.
template <typename T>
static __global__ void __launch_bounds__(warps* warp_size)
    repack_kernel(Copy<T> a, Copy<T> b, unsigned a_tiles) {
  const Copy<T> copy = blockIdx.x < a_tiles ? a : b;
  const Position tile = tile_corner(copy.source, warps, tile_cols<T>,
                                    blockIdx.x < a_tiles ? blockIdx.x : blockIdx.x - a_tiles);
  const Matrix<const T> source = copy.source.from(tile.row, tile.col);
  const Matrix<T> target = copy.target.from(tile.row, tile.col);
  const int row = threadIdx.x / warp_size;
  const auto col = [](int v) {
    return int(v * warp_size + threadIdx.x % warp_size) * vector_size<T>;
  };
  ptx::griddepcontrol_wait_and_launch_dependents();

  Vector<T> loaded[vectors];
#pragma unroll
  for (int v = 0; v < vectors; ++v) {
    if (source.contains(row, col(v))) loaded[v] = load_unaligned(source, row, col(v));
  }
  // The target's rows are padded to whole vectors, so a vector is stored whole or not at all.
#pragma unroll
  for (int v = 0; v < vectors; ++v) {
    if (source.contains(row, col(v))) store_global(&target(row, col(v)), loaded[v]);
  }
}

}  // namespace repacking

/// Copies whichever of `a` and `b` TMA cannot address to the workspace, and makes it refer to its
/// copy. The context must have `repack_bytes(a) + repack_bytes(b)` of usable workspace. It is left
/// with the rest, and with PDL on where the GPU has that, so the kernel that follows must take PDL.
template <typename T>
static Status repack(Matrix<const T>& a, Matrix<const T>& b, Context& context) {
  using namespace repacking;
  const auto redirect = [&](Matrix<const T>& matrix) {
    if (tma_can_address(matrix)) return Copy<T>{};
    const Copy<T> copy{matrix, take_matrix<T>(context, matrix.rows, matrix.cols)};
    matrix = copy.target.read_only();
    return copy;
  };
  const Copy<T> a_copy = redirect(a);
  const Copy<T> b_copy = redirect(b);
  const std::int64_t a_tiles = tile_count(a_copy.source, warps, tile_cols<T>);
  const std::int64_t tiles = a_tiles + tile_count(b_copy.source, warps, tile_cols<T>);
  if (tiles == 0) return {};
  const bool has_pdl = ptx::has_griddepcontrol(current_device().architecture);
  const Grid grid{tiles, warps * warp_size, 0, 1, context.pdl && has_pdl};
  context.pdl = has_pdl;
  return launch<repack_kernel<T>>(grid, context, a_copy, b_copy, static_cast<unsigned>(a_tiles));
}

}  // namespace ladder
