/// @file
/// Chapter 21: fuse across operators.
///
/// Chapter 20 rounds each normalised value to bf16 and stores it, only for chapter 16's quantiser
/// to load it again. But half a warp already holds one block of 128 values in its registers, so it
/// can find their scale and store them as FP8 at once.

#include "chapters/16_fp8_block_scaling/kernel.hpp"
#include "chapters/16_fp8_block_scaling/scale.cuh"
#include "chapters/17_fp8_wgmma/kernel.hpp"
#include "chapters/20_fused_rmsnorm/row.cuh"
#include "kernel.hpp"

namespace ladder::norm_to_fp8 {
namespace {

using namespace fused_rmsnorm;

static_assert(half_warp * piece_size == scale_block, "a half-warp holds one block of 128 values");

/// Stores a piece's eight e4m3 codes: in one store if the rows are aligned, or else byte by byte.
template <bool aligned>
__device__ void store_codes(const Matrix<e4m3>& values, const PiecePlace<aligned>& at,
                            std::uint64_t codes) {
  if constexpr (aligned) {
    if (at.in_bounds(0)) *reinterpret_cast<std::uint64_t*>(at.address(values)) = codes;
  } else {
    for (int i = 0; i < piece_size; ++i) {
      if (at.in_bounds(i)) *at.address(values, i) = {static_cast<std::uint8_t>(codes >> 8 * i)};
    }
  }
}

/// Normalises a row as chapter 20 does. Each half-warp then finds the amax of its 128 values, and
/// stores their codes and their scale.
template <typename T, typename Args, typename Group>
__global__ void __launch_bounds__(Group::launch_bound) norm_kernel(Args args, Group group) {
  normalize_row<T>(group, args, [&](const auto& at, const Piece& x) {
    float amax = 0;
    for (const float value : x) amax = fmaxf(amax, fabsf(value));
    const auto scale = block_scaling::scale_for(block_scaling::warp_reduce_max<half_warp>(amax));
    store_codes(args.values, at, block_scaling::to_codes(x, scale.inverse));
    if (at.col % scale_block == 0 && at.in_bounds(0)) {
      args.scales(static_cast<int>(at.row), static_cast<int>(at.col / scale_block)) = scale.value;
    }
  });
}

template <typename T, typename Args>
Status launch_norm(const Args& args, const Context& context) {
  if (const auto status = early_exit(args)) return *status;
  const Matrix<e4m3>& values = args.values;
  return with_group(choose(values.cols), args, values, [&]<typename Group>(const Group& group) {
    return launch<norm_kernel<T, Args, Group>>(grid_for(group, values.rows, context), context, args,
                                               group);
  });
}

}  // namespace

Status add_rmsnorm_quantize(const AddNormQuantize& args, const Context& context) {
  return launch_norm<bf16>(args, context);
}

template <typename T>
Status rmsnorm_quantize(const WithOptions<AddNormToFp8<T>>& args, const Context& context) {
  if constexpr (std::is_same_v<T, bf16>) {
    if (!args.uses_options()) return add_rmsnorm_quantize(args, context);
  }
  return launch_norm<T>(args, context);
}

template Status rmsnorm_quantize(const WithOptions<AddNormToFp8<fp16>>&, const Context&);
template Status rmsnorm_quantize(const WithOptions<AddNormToFp8<bf16>>&, const Context&);

Status multiply(const ScaledGemm<e4m3>& args, const Context& context) {
  return fp8_wgmma::can_run(args, context) ? fp8_wgmma::gemm(args, context)
                                           : block_scaling::gemm(args, context);
}

Status norm_gemm(const NormGemm& args, const Context& context) {
  if (const Status status = check(args, context); !status.ok()) return status;
  const Status status = add_rmsnorm_quantize(args.norm, context);
  return status.ok() ? multiply(args.product(), context) : status;
}

}  // namespace ladder::norm_to_fp8
