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

static_assert(group_lanes * piece_size == scale_block, "a group of lanes holds one block");

template <bool aligned>
__device__ void store_codes(const Matrix<e4m3>& values, const PiecePlace<aligned>& at,
                            std::uint64_t codes) {
  if constexpr (aligned) {
    if (at.has(0)) *reinterpret_cast<std::uint64_t*>(at.in(values)) = codes;
  } else {
    for (int i = 0; i < piece_size; ++i) {
      if (at.has(i)) *at.in(values, i) = {static_cast<std::uint8_t>(codes >> 8 * i)};
    }
  }
}

template <typename Team>
__global__ void __launch_bounds__(Team::bound) norm_kernel(AddNormQuantize args, Team team) {
  normalize_row<bf16>(team, args, [&](const auto& at, const Piece& x) {
    float largest = 0;
    for (const float value : x) largest = fmaxf(largest, fabsf(value));
    const float scale =
        block_scaling::scale_for(block_scaling::warp_reduce_max<group_lanes>(largest));
    store_codes(args.values, at, block_scaling::to_codes(x, scale));
    if (at.col % scale_block == 0 && at.has(0)) {
      args.scales(static_cast<int>(at.row), static_cast<int>(at.col / scale_block)) = scale;
    }
  });
}

}  // namespace

Status add_rmsnorm_quantize(const AddNormQuantize& args, const Context& context) {
  if (const auto status = early_exit(args)) return *status;
  const Matrix<e4m3>& values = args.values;
  return with_team(choose(values.cols), args, values, [&]<typename Team>(const Team& team) {
    return launch<norm_kernel<Team>>(grid_for(team, values.rows, context), context, args, team);
  });
}

Status multiply(const ScaledGemm<e4m3>& args, const Context& context) {
  return fp8_wgmma::can_run(args) ? fp8_wgmma::gemm(args, context)
                                  : block_scaling::gemm(args, context);
}

Status norm_gemm(const NormGemm& args, const Context& context) {
  if (const Status status = check(args, context); !status.ok()) return status;
  const Status status = add_rmsnorm_quantize(args.norm, context);
  return status.ok() ? multiply(args.product(), context) : status;
}

}  // namespace ladder::norm_to_fp8
