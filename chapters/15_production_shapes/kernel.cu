/// @file
/// Chapter 15's only kernel: the fallback for bf16 on sm_75, whose tensor cores do not take bf16.
///
/// It is chapter 03's algorithm. The tiles are widened to fp32 as they enter shared memory, and B's
/// is padded by a column: B is N×K here, so a warp reads down a column of its tile, which would
/// otherwise lie in a single bank.

#include "common/core/launch.cuh"
#include "common/tile/tile_order.hpp"
#include "kernel.hpp"

namespace ladder::production {
namespace {

constexpr int side = 32;
constexpr int threads = side * side;

struct Stage {
  float a[side][side];
  float b[side][side + 1];
};

__global__ void __launch_bounds__(threads) plain_kernel(GemmNT<bf16> args) {
  auto& stage = shared_memory<Stage>();
  const Position tile = tile_corner(args.c, side, side, blockIdx.x);
  auto a = args.a.from(tile.row, 0);
  auto b = args.b.from(tile.col, 0);
  const auto c = args.c.from(tile.row, tile.col);
  const int row = threadIdx.x / side;
  const int col = threadIdx.x % side;

  float sum = 0;
  for (; a.cols > 0; a = a.from(0, side), b = b.from(0, side)) {
    stage.a[row][col] = a.contains(row, col) ? float(a(row, col)) : 0;
    stage.b[row][col] = b.contains(row, col) ? float(b(row, col)) : 0;
    __syncthreads();
#pragma unroll
    for (int k = 0; k < side; ++k) sum += stage.a[row][k] * stage.b[col][k];
    __syncthreads();
  }
  if (c.contains(row, col)) c(row, col) = bf16(sum);
}

}  // namespace

Status plain_gemm(const GemmNT<bf16>& args, const Context& context) {
  if (const auto status = early_exit(args, context)) return *status;
  const Grid grid{tile_count(args.c, side, side), threads, sizeof(Stage)};
  return launch<plain_kernel>(grid, context, args);
}

}  // namespace ladder::production
