/// @file
/// Chapter 15's fallback on sm_75, whose tensor cores do not take bf16. It also takes a B that is
/// K×N there.
///
/// It is chapter 03's algorithm. The tiles are widened to fp32 as they enter shared memory, and B's
/// is padded by a column: it is N×K, so a warp reads down a column of its tile, which would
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

template <typename T>
__global__ void __launch_bounds__(threads) plain_kernel(AnyGemm<T> args) {
  auto& stage = shared_memory<Stage>();
  const Position tile = tile_corner(args.c, side, side, blockIdx.x);
  auto a = args.a.from(tile.row, 0);
  const bool kn = args.b_is_kn;
  auto b = kn ? args.b.from(0, tile.col) : args.b.from(tile.col, 0);
  const auto c = args.c.from(tile.row, tile.col);
  const int row = threadIdx.x / side;
  const int col = threadIdx.x % side;

  float sum = 0;
  for (; a.cols > 0; a = a.from(0, side), b = kn ? b.from(side, 0) : b.from(0, side)) {
    stage.a[row][col] = a.contains(row, col) ? float(a(row, col)) : 0;
    stage.b[kn ? col : row][kn ? row : col] = b.contains(row, col) ? float(b(row, col)) : 0;
    __syncthreads();
#pragma unroll
    for (int k = 0; k < side; ++k) sum += stage.a[row][k] * stage.b[col][k];
    __syncthreads();
  }
  if (c.contains(row, col)) c(row, col) = T(sum);
}

}  // namespace

template <typename T>
Status plain_gemm(const AnyGemm<T>& args, const Context& context) {
  if (const auto status = early_exit(args, context)) return *status;
  const Grid grid{tile_count(args.c, side, side), threads, sizeof(Stage)};
  return launch<plain_kernel<T>>(grid, context, args);
}

template Status plain_gemm(const AnyGemm<fp16>&, const Context&);
template Status plain_gemm(const AnyGemm<bf16>&, const Context&);

}  // namespace ladder::production
