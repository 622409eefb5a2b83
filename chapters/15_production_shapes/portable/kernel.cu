/// @file
/// Chapter 15's portable kernel: few rows, any alignment and either layout of B, from sm_80 on.
///
/// The pipeline and the arithmetic are chapter 10's. The tiles are small, so that a few rows still
/// give every SM weights to stream, and K is split twice: among a block's warps, and if that is not
/// enough, among blocks.

#include <type_traits>
#include <utility>

#include "add_partials.cuh"
#include "common/core/launch.cuh"
#include "common/core/workspace.hpp"
#include "common/ptx/griddepcontrol.cuh"
#include "common/ptx/mma.cuh"
#include "common/tile/pipeline_state.hpp"
#include "common/tile/tile_order.hpp"
#include "operand_tile.cuh"
#include "plan.hpp"

namespace ladder::portable {
namespace {

/// A Form is all that one kernel is compiled for: the type, the tile, and the operands' layout.
template <typename Element, int index, bool aligned, bool b_is_kn>
struct Form {
  using T = Element;
  static constexpr Tile tile = tiles[index];
  static constexpr bool kn = b_is_kn;

  template <int rows, int cols, bool transposed>
  using OperandTile = std::conditional_t<aligned, AlignedTile<T, rows, cols, transposed>,
                                         ShiftedTile<T, rows, cols, transposed>>;
  template <int width>
  using TileOfB = OperandTile<kn ? tile.block_k : width, kn ? width : tile.block_k, kn>;
  struct Stage {
    OperandTile<tile.block_m, tile.block_k, false> a;
    TileOfB<tile.block_n> b;
  };

  /// Shifted tiles are larger, so one stage fewer of them may fit.
  static constexpr int stages = min<int>(tile.stages, (99 << 10) / sizeof(Stage));

  /// After the mainloop, the warps' partials take the stages' place.
  union Shared {
    Stage stage[stages];
    float partials[tile.warps_k][tile.block_m][tile.block_n];
  };
  static_assert(sizeof(Shared) <= 99 << 10);

  /// The fragments are a lane's part of its warp's operands, for 16 values of k.
  struct Fragments {
    std::uint32_t a[tile.warp_m / square_side][4];
    std::uint32_t b[tile.warp_n / square_side][4];
  };
  using Accumulator = float[tile.warp_m / ptx::mma_m][tile.warp_n / ptx::mma_n][4];
};

template <typename T>
struct Params {
  AnyGemm<T> args;
  Matrix<float> partials;  // In the workspace: a matrix like C for each split, one below the other.
  Divisor tile_rows;
  Divisor tile_count;
  int split_k;  // The part of K that each split takes, a whole number of K tiles.
};

/// Adds the product of the fragments to the accumulator.
template <typename T, int rows, int cols, typename Fragments>
__device__ void multiply(float (&acc)[rows][cols][4], const Fragments& fragments) {
#pragma unroll
  for (int i = 0; i < rows * cols; ++i) {
    const auto& b = fragments.b[i % cols / 2];
    ptx::mma_m16n8k16<T>(acc[i / cols][i % cols], fragments.a[i / cols], b[i % 2 * 2],
                         b[i % 2 * 2 + 1]);
  }
}

/// Accumulates the warp's tile, which starts at `own`, over its steps of `k_tiles` K tiles. A step
/// is 16 values of k, and the warp's first is at `first_k`.
template <typename F, typename T, typename SourceOfB>
__device__ void mainloop(typename F::Accumulator& acc, typename F::Shared& shared, Source<T> a,
                         SourceOfB b, int k_tiles, Position own, int first_k) {
  constexpr Tile tile = F::tile;
  constexpr int k_step = tile.warps_k * ptx::mma_k;
  int to_load = k_tiles;
  const auto load_next_tile = [&](auto& stage) {  // It commits one group, even an empty one.
    if (to_load-- > 0) {
      stage.b.template start_copy<F::tile.threads()>(b);
      stage.a.template start_copy<F::tile.threads()>(a);
      a.move_right(tile.block_k);
      F::kn ? b.move_down(tile.block_k) : b.move_right(tile.block_k);
    }
    ptx::cp_async_commit_group();
  };
  const auto load_fragments = [&](auto& stage, int k) {
    typename F::Fragments fragments;
#pragma unroll
    for (int i = 0; i < tile.warp_m; i += square_side) {
      stage.a.template load_square<false>(fragments.a[i / square_side], own.row + i, first_k + k,
                                          a);
    }
#pragma unroll
    for (int j = 0; j < tile.warp_n; j += square_side) {
      stage.b.template load_square<true>(fragments.b[j / square_side], own.col + j, first_k + k, b);
    }
    return fragments;
  };

#pragma unroll 1
  for (int stage = 0; stage < F::stages; ++stage) load_next_tile(shared.stage[stage]);
  ptx::cp_async_wait_group<F::stages - 1>();
  __syncthreads();
  PipelineState state;
  auto next_fragments = load_fragments(shared.stage[0], 0);
#pragma unroll 1
  for (; k_tiles > 0; --k_tiles) {
#pragma unroll
    for (int k = 0; k < tile.block_k; k += k_step) {
      const auto fragments = next_fragments;
      auto& current = shared.stage[state.stage];
      const bool last_k = k + k_step == tile.block_k;
      if (last_k) {
        ptx::cp_async_wait_group<F::stages - 2>();
        __syncthreads();  // The next K tile has landed, and nobody reads `current` again.
        state.advance(F::stages);
      }
      next_fragments = load_fragments(shared.stage[state.stage], (k + k_step) % tile.block_k);
      multiply<T>(acc, fragments);
      if (last_k) load_next_tile(current);
    }
  }
}

/// Returns the place of an element in a tile of partials, which is swizzled against bank conflicts.
template <int block_m, int block_n>
__device__ float* partial_at(float (&partials)[block_m][block_n], unsigned row, int col) {
  return &partials[row][col ^ row % 4 * fragment_cols];
}

/// Writes a warp's accumulator to its place `own` in a tile of partials.
template <typename Partials, int rows, int cols>
__device__ void write_partials(Partials& partials, const float (&acc)[rows][cols][4],
                               Position own) {
#pragma unroll
  for (int i = 0; i < rows * cols * 4; i += 2) {
    const Position fragment{i / 4 / cols, i / 4 % cols};
    const Position at = fragment_position(threadIdx.x % warp_size, i % 4);
    const float* pair = &acc[fragment.row][fragment.col][i % 4];
    *reinterpret_cast<float2*>(partial_at(partials, own.row + fragment.row * ptx::mma_m + at.row,
                                          own.col + fragment.col * ptx::mma_n + at.col)) = {
        pair[0], pair[1]};
  }
}

/// Work is a block's tile and its part of K, and within them a warp's tile and its slice.
template <typename F>
struct Work {
  __device__ explicit Work(const Params<typename F::T>& params) {
    constexpr Tile tile = F::tile;
    const auto& args = params.args;
    // Blocks count first along M, so that those that read the same weights run together.
    const int tile_rows = ceil_div(args.c.rows, tile.block_m);
    split = int(blockIdx.x) / params.tile_count;
    const int number = blockIdx.x - split * tile_rows * ceil_div(args.c.cols, tile.block_n);
    const int tile_col = number / params.tile_rows;
    corner = {(number - tile_col * tile_rows) * tile.block_m, tile_col * tile.block_n};
    first_k = split * params.split_k;
    k_tiles = ceil_div(min(params.split_k, args.a.cols - first_k), tile.block_k);

    const int warp = threadIdx.x / warp_size;
    warp_k = warp % tile.warps_k;
    constexpr int warps_n = tile.block_n / tile.warp_n;
    own = {warp / tile.warps_k / warps_n * tile.warp_m,
           warp / tile.warps_k % warps_n * tile.warp_n};
  }

  Position corner;  // The top left of the block's tile in C.
  int split;
  int first_k;
  int k_tiles;
  Position own;  // The top left of the warp's tile in the block's.
  int warp_k;
};

/// Adds up the slices' partials, and stores the sums in C, or with split-K in the workspace.
template <typename F, typename T>
__device__ void store_sums(typename F::Shared& shared, const Params<T>& params, Position corner,
                           int split) {
  constexpr Tile tile = F::tile;
  const Matrix<T> c = params.args.c.from(corner.row, corner.col);
  const int vectors = min(c.rows, tile.block_m) * tile.block_n / vec_width;
#pragma unroll 2
  for (int v = threadIdx.x; v < vectors; v += tile.threads()) {
    const auto [row, col] = vector_position<float>(v, tile.block_n);
    if (col >= c.cols) continue;
    const Vector<float> sum = sum_vectors(partial_at(shared.partials[0], row, col),
                                          tile.block_m * tile.block_n, tile.warps_k);
    if (params.partials.data == nullptr) {
      store_rounded(c, row, col, sum);
    } else {
      store_global(
          &params.partials(split * params.args.c.rows + corner.row + row, corner.col + col), sum);
    }
  }
}

template <typename F, typename T = typename F::T>
__global__ void __launch_bounds__(F::tile.threads(), F::tile.blocks_per_sm())
    gemm_kernel(Params<T> params) {
  auto& shared = shared_memory<typename F::Shared>();
  const AnyGemm<T>& args = params.args;
  const auto [corner, split, first_k, k_tiles, own, warp_k] = Work<F>(params);
  ptx::griddepcontrol_wait_and_launch_dependents();
  typename F::Accumulator acc = {};
  mainloop<F>(acc, shared, Source(args.a, corner.row, first_k),
              F::kn ? Source(args.b, first_k, corner.col) : Source(args.b, corner.col, first_k),
              k_tiles, own, warp_k * ptx::mma_k);
  __syncthreads();
  write_partials(shared.partials[warp_k], acc, own);
  __syncthreads();
  store_sums<F>(shared, params, corner, split);
}

/// Divides the product among the blocks, and returns the kernel's parameters and its grid.
template <typename F, typename T>
std::pair<Params<T>, Grid> divide(int splits, const AnyGemm<T>& args, Context context) {
  constexpr Tile tile = F::tile;
  const Matrix<T>& c = args.c;
  const int k_tiles = ceil_div(args.a.cols, tile.block_k);
  const int split_k_tiles = ceil_div(k_tiles, splits);
  splits = ceil_div(k_tiles, split_k_tiles);  // No split is left without work.
  const std::int64_t count = tile_count(c, tile.block_m, tile.block_n);
  const Params<T> params{
      args, splits > 1 ? take_matrix<float>(context, splits * c.rows, c.cols) : Matrix<float>{},
      Divisor(ceil_div(c.rows, tile.block_m)), Divisor(static_cast<int>(count)),
      splits > 1 ? split_k_tiles * tile.block_k : args.a.cols};
  const Grid grid{count * splits, tile.threads(), sizeof(typename F::Shared), 1,
                  context.pdl && ptx::has_griddepcontrol(current_device().architecture)};
  return {params, grid};
}

template <typename F, typename T>
Status launch_tiles(int splits, const AnyGemm<T>& args, const Context& context) {
  const auto [params, grid] = divide<F>(splits, args, context);
  const Status status = launch<gemm_kernel<F>>(grid, context, params);
  return status.ok() && !params.partials.empty() ? add_partials(params.partials, args.c, context)
                                                 : status;
}

/// Launches the kernel for the plan's tile, which is `index` or a later one, and for this layout.
template <typename T, int index = 0>
Status launch_plan(const Plan& plan, const AnyGemm<T>& args, const Context& context) {
  if constexpr (index < tiles.size()) {
    if (plan.tile != index) return launch_plan<T, index + 1>(plan, args, context);
    const bool aligned = rows_half_aligned(args.a) && rows_half_aligned(args.b);
    if (aligned && !args.b_is_kn)
      return launch_tiles<Form<T, index, true, false>>(plan.splits, args, context);
    if constexpr (tiles[index].general) {
      if (aligned) return launch_tiles<Form<T, index, true, true>>(plan.splits, args, context);
      return args.b_is_kn ? launch_tiles<Form<T, index, false, true>>(plan.splits, args, context)
                          : launch_tiles<Form<T, index, false, false>>(plan.splits, args, context);
    }
  }
  return Status::refused("no kernel was compiled for the plan's tile and this layout");
}

/// Refuses a plan whose splits are not possible with this much workspace.
inline Status check_splits(const Plan& plan, int m, int n, std::size_t workspace) {
  if (plan.splits < 1) return Status::refused("a plan has at least one split");
  if (workspace_bytes(plan, m, n) > std::min(max_partials_bytes, workspace)) {
    return Status::refused("the plan's partials need more workspace than it can use");
  }
  return {};
}

}  // namespace

template <typename T>
Status run(const Plan& plan, const AnyGemm<T>& args, const Context& context) {
  if (const auto status = early_exit(args, context)) return *status;
  const Status status =
      check_splits(plan, args.c.rows, args.c.cols, usable_workspace(args, context));
  return status.ok() ? launch_plan(plan, args, context) : status;
}

#ifndef LADDER_TEMPLATES_ONLY  // Chapter 24 compiles the same templates with its epilogues.
template Status run(const Plan&, const AnyGemm<fp16>&, const Context&);
template Status run(const Plan&, const AnyGemm<bf16>&, const Context&);
#endif

}  // namespace ladder::portable
