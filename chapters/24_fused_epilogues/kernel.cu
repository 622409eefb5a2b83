/// @file
/// Chapter 24: a fused epilogue, which works on the accumulator before it is rounded and stored.
///
/// The kernel is step 2's, with the epilogue as a template parameter. It takes every call on any
/// GPU from sm_75. It starts only when the kernel before it has ended, whatever `pdl` says.

#include "kernel.hpp"
#include "mainloop.cuh"

namespace ladder::fused_epilogues {
namespace basic {
namespace {

/// A tile of C has this many columns. A gate makes one of them from two columns of the product.
template <typename Fused>
constexpr int tile_cols = Fused::gated ? half_n : block_n;

template <typename T, typename Fused>
__global__ void __launch_bounds__(threads) gemm_kernel(AnyGemm<T> args, Fused epilogue) {
  const Position tile = tile_corner(args.c, block_m, tile_cols<Fused>, blockIdx.x);
  Accumulator acc = {};
  mainloop(acc, args, tile.row, tile.col, tile.col + (Fused::gated ? args.c.cols : half_n));

#pragma unroll
  for (int i = 0; i < fragments_m; ++i) {
    const Position corner{tile.row + fragment_top(i), tile.col};
    const Matrix<T> c = args.c.from(corner.row, corner.col);
    if constexpr (Fused::gated) {
      float out[fragments_n / 2][4];
      epilogue.apply(out, acc[i]);
      store_fragments(c, out);
    } else {
      epilogue.add_to(acc[i], corner);
      store_fragments(c, acc[i]);
    }
  }
}

template <typename T, typename Fused>
Status run(const AnyGemm<T>& args, const Fused& epilogue, const Context& context) {
  const Grid grid{tile_count(args.c, block_m, tile_cols<Fused>), threads, sizeof(Stage<T>)};
  return launch<gemm_kernel<T, Fused>>(grid, context, args, epilogue);
}

}  // namespace
}  // namespace basic

template <typename T>
Status basic_gemm(const FusedGemm<T>& args, const Context& context) {
  if (const auto status = early_exit(args, context)) return *status;
  return with_epilogue(args,
                       [&](const auto& fused) { return basic::run<T>(args, fused, context); });
}

template Status basic_gemm(const FusedGemm<fp16>&, const Context&);
template Status basic_gemm(const FusedGemm<bf16>&, const Context&);

/// These are the tiles of the largest kernel that `gemm` may choose, whose edges the sweep tests.
Tiling tiling() { return {128, 256, 64, 4, 2}; }

}  // namespace ladder::fused_epilogues
