/// @file
/// Chapter 31: one thread adds the bias to one element. A block takes a part of one row.

#include "common/core/launch.cuh"
#include "common/tile/tile_order.hpp"
#include "kernel.hpp"

namespace ladder::bias {
namespace {

constexpr int threads = 256;

__global__ void __launch_bounds__(threads) add_bias_kernel(AddBias args) {
  const auto [x, bias, y] = args;
  const auto [row, first_col] = tile_corner(y, 1, threads, blockIdx.x);
  const int col = first_col + static_cast<int>(threadIdx.x);
  if (y.contains(row, col)) y(row, col) = x(row, col) + bias(0, col);
}

}  // namespace

Status add_bias(const AddBias& args, const Context& context) {
  if (const auto status = early_exit(args)) return *status;
  return launch<add_bias_kernel>({tile_count(args.y, 1, threads), threads}, context, args);
}

Tiling tiling() { return {1, threads, 1}; }

}  // namespace ladder::bias
