/// @file
/// Quantise a norm's result before it leaves the registers.
///
/// The add and the norm are written: each thread has eight neighbouring values of its row, in fp32.
/// Write their way to FP8, with a scale for each 128 columns as in "quantize". Rows start on 16
/// bytes, and have a multiple of 8 columns, up to 2048.

#include <cfloat>

#include "common/core/launch.cuh"
#include "common/core/norm.hpp"
#include "common/ptx/cvt.cuh"
#include "common/tile/reduce.cuh"
#include "common/tile/vector_access.cuh"

using namespace ladder;

constexpr int threads = 256;

/// Stores the codes of `x` from args.values(row, col) on, and each block's scale as
/// args.scales(row, block). Every thread calls this, and one that is past the row's end has zeros.
__device__ void quantize(const AddNormQuantize& args, int row, int col, const float (&x)[8]) {
#if SKELETON
  // TODO: Sixteen neighbouring lanes hold one block of 128 values. Write the codes with one store.
#else
  float amax = 0;
  for (const float value : x) amax = fmaxf(amax, fabsf(value));
  for (int bit = 8; bit > 0; bit /= 2) amax = fmaxf(amax, __shfl_xor_sync(~0U, amax, bit));
  const float scale = fmaxf(amax / e4m3_max, FLT_MIN);
  if (col >= args.values.cols) return;

  std::uint64_t codes = 0;
  for (int i = 0; i < 8; i += 2) {
    codes |= std::uint64_t{ptx::cvt_e4m3x2(x[i] / scale, x[i + 1] / scale)} << 8 * i;
  }
  if (col % scale_block == 0) args.scales(row, col / scale_block) = scale;
#endif
#if NAIVE
  for (int i = 0; i < 8; ++i) args.values(row, col + i).bits = codes >> 8 * i;
#elif !SKELETON
  *reinterpret_cast<std::uint64_t*>(&args.values(row, col)) = codes;
#endif
}

__global__ void norm_kernel(AddNormQuantize args) {
  const int row = blockIdx.x;
  const int col = threadIdx.x * 8;
  Vector<bf16> sum = load_vector(args.hidden, row, col);
  const Vector<bf16> residual = load_vector(args.residual, row, col);
  float x[8];
  float squares = 0;
  for (int i = 0; i < 8; ++i) {
    x[i] = float(sum[i]) + float(residual[i]);
    sum[i] = bf16(x[i]);
    squares += x[i] * x[i];
  }
  store_vector(args.new_residual, row, col, sum);

  const float inverse_rms = rsqrtf(block_reduce_sum(squares) / args.values.cols + args.epsilon);
  const Vector<bf16> weight = load_vector(args.weight, 0, col);
  for (int i = 0; i < 8; ++i) x[i] *= inverse_rms * float(weight[i]);
  quantize(args, row, col, x);
}

Status solve(const AddNormQuantize& args, const Context& context) {
  return launch<norm_kernel>({args.values.rows, threads, sizeof(WarpSums)}, context, args);
}
