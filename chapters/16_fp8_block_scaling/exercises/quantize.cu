/// @file
/// Quantise bf16 to e4m3 with a scale for each 1×128 block, and read each value only once.
///
/// A block's scale is its largest absolute value over `e4m3_max`, and at least `FLT_MIN`. Each
/// value is divided by the scale, and rounded by `ptx::cvt_e4m3x2(first, second)`, which returns
/// two codes. A warp takes one block. Rows start on 16 bytes and have a multiple of 4 columns, so a
/// row's last block may be partial.

#include <cfloat>

#include "common/core/fp8.hpp"
#include "common/core/launch.cuh"
#include "common/ptx/cvt.cuh"
#include "common/tile/tile_order.hpp"

using namespace ladder;

constexpr int warps = 4;

/// Four neighbouring values, which one instruction can load.
struct alignas(8) Four {
  bf16 value[4];
};

__global__ void quantize_kernel(Quantization<1> args) {
  const Position tile = tile_corner(args.x, warps, scale_block, blockIdx.x);
  const int lane = threadIdx.x % warp_size;
  const int row = tile.row + threadIdx.x / warp_size;
  const int col = tile.col + 4 * lane;
  if (row >= args.x.rows) return;
  const bool inside = col < args.x.cols;
  const Four x = inside ? *reinterpret_cast<const Four*>(&args.x(row, col)) : Four{};

#if SKELETON
  // TODO: Find the block's scale, and store it as args.scales(row, tile.col / scale_block). If this
  // lane is inside, write its four codes from args.values(row, col) on, with one store.
#elif NAIVE
  float amax = 0;
  for (int i = tile.col; i < min(tile.col + scale_block, args.x.cols); ++i) {
    amax = fmaxf(amax, fabsf(float(args.x(row, i))));
  }
#else
  float amax = 0;
  for (const bf16 value : x.value) amax = fmaxf(amax, fabsf(float(value)));
  for (int bit = 16; bit > 0; bit /= 2) amax = fmaxf(amax, __shfl_xor_sync(~0U, amax, bit));
#endif
#if !SKELETON
  const float scale = fmaxf(amax / e4m3_max, FLT_MIN);
  if (lane == 0) args.scales(row, tile.col / scale_block) = scale;
  const auto two_codes = [&](int i) -> std::uint32_t {
    return ptx::cvt_e4m3x2(float(x.value[i]) / scale, float(x.value[i + 1]) / scale);
  };
  if (inside) {
    *reinterpret_cast<std::uint32_t*>(&args.values(row, col)) = two_codes(0) | two_codes(2) << 16;
  }
#endif
}

Status solve(const Quantization<1>& args, const Context& context) {
  const Grid grid{tile_count(args.x, warps, scale_block), warps * warp_size};
  return launch<quantize_kernel>(grid, context, args);
}
