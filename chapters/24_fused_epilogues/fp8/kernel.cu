/// @file
/// Chapter 16's FP8 product with a fused epilogue.
///
/// A block's warps stand in two columns, and each column multiplies one half of B's tile. With a
/// gate, the left one takes gate weights and the right one their up weights. So a warp still needs
/// only one scale of B, and the up values reach their gates through shared memory.

#include "kernel.hpp"

#define LADDER_TEMPLATES_ONLY
#include "chapters/16_fp8_block_scaling/kernel.cu"
#include "chapters/24_fused_epilogues/either_epilogue.cuh"
#include "common/ptx/griddepcontrol.cuh"

namespace ladder::block_scaling {
namespace {

static_assert(warps_n == 2);
constexpr int fragments_m = warp_m / fragment_rows;
constexpr int fragments_n = warp_n / fragment_cols;

union Shared {
  Stage stage;
  SwizzledTile<e4m3, warp_n> parts[2][2];  // The same memory, as the halves of A's tile and of B's.
  float up[fragments_m * fragments_n * 4][threads / warps_n];  // After the mainloop.
};

/// Gates the left warps' accumulators with the up values of the right warps. Every thread calls it.
__device__ void apply_gate(Accumulator& acc, Shared& shared, const GateEpilogue& gate, bool is_up) {
  const int pair = threadIdx.x / (warps_n * warp_size) * warp_size + threadIdx.x % warp_size;
  const auto for_each_element = [&](const auto& use) {
#pragma unroll
    for (int e = 0; e < fragments_m * fragments_n * 4; ++e) {
      use(acc[e / 4 / fragments_n][e / 4 % fragments_n][e % 4], shared.up[e][pair]);
    }
  };
  if (is_up) for_each_element([](const float& own, float& up) { up = own; });
  __syncthreads();
  if (!is_up) for_each_element([&](float& own, const float& up) { own = gate(own, up); });
}

/// `product` has the operands and C's shape, and `c` is C in its own type.
template <typename C>
__global__ void __launch_bounds__(threads)
    fused_kernel(ScaledGemm<e4m3> product, Matrix<C> c, EitherEpilogue<C> epilogue) {
  auto& shared = shared_memory<Shared>();
  const Position tile = tile_corner(c, block_m, epilogue.gated ? warp_n : block_n, blockIdx.x);
  const int second_half = epilogue.gated ? c.cols : warp_n;  // It is this far down in B.
  auto a = product.a.from(tile.row, 0);
  auto b = product.b.from(tile.col, 0);
  const int warp = threadIdx.x / warp_size;
  const int half = warp % warps_n;
  const Position own{warp / warps_n * warp_m, half * warp_n};
  const Position corner{tile.row + own.row, tile.col + half * second_half};
  ptx::griddepcontrol_wait_and_launch_dependents();

  Accumulator acc = {};
  for (int k_block = 0; a.cols > 0; ++k_block, a = a.from(0, block_k), b = b.from(0, block_k)) {
    load_tile(shared.stage.a, a);
    load_tile(shared.parts[1][0], b);
    load_tile(shared.parts[1][1], b.from(second_half, 0));
    __syncthreads();
    Accumulator partial = {};
    multiply_tile(partial, shared.stage, own);
    promote(acc, partial, product, corner, k_block);
    __syncthreads();
  }
  if (epilogue.gated) {
    apply_gate(acc, shared, epilogue.gate, half == 1);
    if (half == 1) return;
  }
#pragma unroll
  for (int i = 0; i < fragments_m; ++i) {
    const Position at{corner.row + i * fragment_rows, corner.col};
    epilogue.add.add_to(acc[i], at);
    store_fragments(c.from(at.row, at.col), acc[i]);
  }
}

}  // namespace

template <typename C>
Status gemm_fused(const FusedScaledGemm<C>& args, const Context& context) {
  if (const auto status = early_exit(args, context)) return *status;
  const EitherEpilogue<C> epilogue(args.epilogue, args.c);
  const Grid grid{tile_count(args.c, block_m, epilogue.gated ? warp_n : block_n), threads,
                  sizeof(Shared), 1,
                  context.pdl && ptx::has_griddepcontrol(current_device().architecture)};
  return launch<fused_kernel<C>>(grid, context, product_of(args), args.c, epilogue);
}

template Status gemm_fused(const FusedScaledGemm<fp16>&, const Context&);
template Status gemm_fused(const FusedScaledGemm<bf16>&, const Context&);

}  // namespace ladder::block_scaling
