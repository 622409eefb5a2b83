/// @file
/// Choose the tile for each shape.
///
/// `run<side>` multiplies with square tiles of 128, 64 or 32. A large tile moves fewer bytes for
/// each FLOP. But it may leave SMs without a block, or hang far over the edges of C. Write the rule
/// that chooses, from C's size and `current_device().sm_count`, which is 4 on the emulator.

#include "common/core/gemm.hpp"
#include "common/core/launch.cuh"
#include "common/tile/tile_order.hpp"

using namespace ladder;

constexpr int across = 16;  // A block is a square of threads with this side.
constexpr int block_k = 16;

/// This is chapter 04's kernel, with a thread's elements 16 apart.
template <int side>
__global__ void gemm_kernel(Gemm args) {
  constexpr int each = side / across;
  __shared__ float a_tile[side][block_k];
  __shared__ float b_tile[block_k][side];
  const Position tile = tile_corner(args.c, side, side, blockIdx.x);
  const int y = threadIdx.x / across;
  const int x = threadIdx.x % across;

  float acc[each * each] = {};
  for (int first = 0; first < args.a.cols; first += block_k) {
    const auto a = args.a.from(tile.row + y, first + x);
    const auto b = args.b.from(first + y, tile.col + x);
#pragma unroll 1
    for (int i = 0; i < side; i += across) {
      a_tile[y + i][x] = a.contains(i, 0) ? a(i, 0) : 0;
      b_tile[y][x + i] = b.contains(0, i) ? b(0, i) : 0;
    }
    __syncthreads();
#pragma unroll 1
    for (int k = 0; k < block_k; ++k) {
      for (int e = 0; e < each * each; ++e) {
        acc[e] += a_tile[y + e / each * across][k] * b_tile[k][x + e % each * across];
      }
    }
    __syncthreads();
  }
#pragma unroll
  for (int e = 0; e < each * each; ++e) {
    const auto c = args.c.from(tile.row + y + e / each * across, tile.col + x + e % each * across);
    if (!c.empty()) c(0, 0) = acc[e];
  }
}

template <int side>
Status run(const Gemm& args, const Context& context) {
  return launch<gemm_kernel<side>>({tile_count(args.c, side, side), across * across}, context,
                                   args);
}

Status solve(const Gemm& args, const Context& context) {
#if SKELETON
  // TODO: Choose between run<128>, run<64> and run<32>.
  return run<128>(args, context);
#elif NAIVE
  return run<32>(args, context);
#else
  // The kernel lasts as long as the busiest SM, which computes one tile in each wave.
  const auto elements_of_busiest = [&](int side) {
    return ceil_div(tile_count(args.c, side, side), current_device().sm_count) * side * side;
  };
  // A larger tile is worth up to a tenth more work.
  const double limit = 1.1 * elements_of_busiest(32);
  if (elements_of_busiest(128) <= limit) return run<128>(args, context);
  if (elements_of_busiest(64) <= limit) return run<64>(args, context);
  return run<32>(args, context);
#endif
}
