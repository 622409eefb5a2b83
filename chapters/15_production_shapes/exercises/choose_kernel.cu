/// @file
/// Write one entry point that picks the best of three kernels for any call.
///
/// - `run_gemv` takes any layout. It wastes no arithmetic, but reads B again for each row of A.
/// - `run_tiles<16>` and `run_tiles<64>` use the tensor cores, with tiles of that many rows and 64
///   columns. They refuse operands for which `rows_aligned()` is false.
///
/// Estimate each one's time on the busiest of `current_device().sm_count` SMs: its waves, times the
/// longer of a tile's arithmetic and its loads, at the rates below. A block computes and loads for
/// its whole tile, however little of that is in C.

#include "chapters/15_production_shapes/exercises/kernels.cuh"

using namespace ladder;

// These are an imagined SM's rates for each clock.
constexpr double plain_flops = 256;
constexpr double tensor_flops = 1024;
constexpr double bytes = 64;

#if !SKELETON
/// Returns the clocks that the busiest SM takes for each value of k, with tiles of this size.
double cost(const Matrix<fp16>& c, int block_m, int block_n, double flops) {
  const double waves = ceil_div(tile_count(c, block_m, block_n), current_device().sm_count);
  const double arithmetic = 2.0 * block_m * block_n / flops;
  const double loads = 2.0 * (block_m + block_n) / bytes;
  return waves * (arithmetic > loads ? arithmetic : loads);
}

#endif
Status solve(const GemmNT<fp16>& args, const Context& context) {
#if SKELETON
  // TODO: Of the kernels that can take this call, run the one with the lowest estimate. The GEMV's
  // tile is 1×4.
  return run_gemv(args, context);
#elif NAIVE
  return args.a.rows_aligned() && args.b.rows_aligned() ? run_tiles<64>(args, context)
                                                        : run_gemv(args, context);
#else
  if (!args.a.rows_aligned() || !args.b.rows_aligned()) return run_gemv(args, context);
  const double gemv = cost(args.c, 1, gemv_warps, plain_flops);
  const double short_tiles = cost(args.c, 16, 64, tensor_flops);
  const double tall_tiles = cost(args.c, 64, 64, tensor_flops);
  if (gemv <= short_tiles && gemv <= tall_tiles) return run_gemv(args, context);
  return short_tiles < tall_tiles ? run_tiles<16>(args, context) : run_tiles<64>(args, context);
#endif
}
