/// @file
/// A plain add and RMSNorm, for the exercises that are about its reduction.
#pragma once

#include "common/core/launch.cuh"
#include "common/core/norm.hpp"

namespace ladder {

constexpr int threads = 256;

/// A block takes a row. Each of its threads calls `block_sum` once, and needs the block's total.
template <float (*block_sum)(float)>
__device__ void normalise_row(const AddNorm<bf16>& args) {
  const int row = blockIdx.x;
  const int cols = args.out.cols;
  const auto x = [&](int col) {
    return float(args.hidden(row, col)) + float(args.residual(row, col));
  };
  float squares = 0;
  for (int col = threadIdx.x; col < cols; col += threads) squares += x(col) * x(col);
  const float inverse_rms = rsqrtf(block_sum(squares) / cols + args.epsilon);
  for (int col = threadIdx.x; col < cols; col += threads) {
    args.out(row, col) = bf16(x(col) * inverse_rms * float(args.weight(0, col)));
  }
}

}  // namespace ladder
