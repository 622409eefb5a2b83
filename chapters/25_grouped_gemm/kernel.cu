/// @file
/// Chapter 25's portable kernel: a persistent grouped GEMM on `mma.sync`, from sm_80 on.
///
/// The pipeline is chapter 10's, and the FP8 arithmetic chapter 16's. What is new is that a tile
/// has any number of rows up to 128, which only the GPU knows. The rows that it lacks are neither
/// loaded nor multiplied, so one kernel streams the weights for a few tokens, and keeps the tensor
/// cores busy for thousands. `mma.sync` takes 16 rows at a time, which is few enough without a
/// swap of A and B.

#include "common/core/launch.cuh"
#include "common/ptx/griddepcontrol.cuh"
#include "common/ptx/matrix_move.cuh"
#include "common/ptx/mma.cuh"
#include "common/tile/epilogue.cuh"
#include "common/tile/pipeline_state.hpp"
#include "kernel.hpp"
#include "loader.cuh"

namespace ladder::grouped_gemm {
namespace mma {
namespace {

constexpr int stages = 3;
constexpr int steps = 4;  // A K tile takes this many MMAs, with 32 bytes of each row.
constexpr int warps = threads / warp_size;
constexpr int warps_n = block_n / warp_n;
constexpr int warps_m = warps / warps_n;
constexpr int fragments_m = block_m / warps_m / fragment_rows;
constexpr int fragments_n = warp_n / fragment_cols;

template <typename T>
using Shared = Stage<T>[stages];
static_assert(sizeof(Shared<fp16>) <= 99 << 10, "sm_86, sm_89 and sm_120 have no more");

using Accumulator = float[fragments_m][fragments_n][4];

/// The fragments are a lane's part of its warp's operands, for one step.
struct Fragments {
  std::uint32_t tokens[fragments_m][4];
  std::uint32_t weights[fragments_n / 2][4];
};

/// A WarpTile is a warp's part of a tile: 32 rows of weights, by every other fragment of 16 tokens.
/// Taking turns gives the two rows of warps about the same work, however many tokens there are.
struct WarpTile {
  /// Returns the tile's row at which the warp's fragment `i` starts.
  [[nodiscard]] __device__ int row(int i) const {
    return (i * warps_m + warp / warps_n) * fragment_rows;
  }
  [[nodiscard]] __device__ bool has(int i) const { return row(i) < tile.rows; }
  [[nodiscard]] __device__ int first_weight() const { return warp % warps_n * warp_n; }

  Tile tile;
  int warp;
};

/// Loads the warp's operands for one step. `ldmatrix` moves 16-bit elements, whatever they mean.
template <typename T>
__device__ void load_fragments(Fragments& fragments, Stage<T>& stage, int step,
                               const WarpTile& own) {
  const auto address = [&](auto& tile, int first_row, Position lane) {
    return tile.chunk(first_row + lane.row, (step * square_side + lane.col) * 2 / sizeof(T));
  };
  const int lane = threadIdx.x % warp_size;
#pragma unroll
  for (int j = 0; j < fragments_n / 2; ++j) {
    const int row = own.first_weight() + j * square_side;
    ptx::ldmatrix(fragments.weights[j], address(stage.weights, row, square_row_transposed(lane)));
  }
#pragma unroll
  for (int i = 0; i < fragments_m; ++i) {
    if (own.has(i)) {
      ptx::ldmatrix(fragments.tokens[i], address(stage.tokens, own.row(i), square_row(lane)));
    }
  }
}

/// Adds one step's product to the accumulator, for the fragments that hold a token.
template <typename T>
__device__ void multiply(Accumulator& acc, const Fragments& fragments, const WarpTile& own) {
#pragma unroll
  for (int i = 0; i < fragments_m; ++i) {
    if (!own.has(i)) break;
#pragma unroll
    for (int j = 0; j < fragments_n; ++j) {
      const std::uint32_t* b = &fragments.weights[j / 2][j % 2 * 2];
      if constexpr (is_scaled<T>) {
        ptx::mma_m16n8k32_e4m3(acc[i][j], fragments.tokens[i], b[0], b[1]);
      } else {
        ptx::mma_m16n8k16<T>(acc[i][j], fragments.tokens[i], b[0], b[1]);
      }
    }
  }
}

/// A Promotion holds a lane's scales for one K tile in FP8. It reads them before the K tile is
/// multiplied, because other warps may be refilling the stage by the time that it needs them.
class Promotion {
 public:
  __device__ Promotion(const Stage<e4m3>& stage, const WarpTile& own)
      : weights_{stage.scales[block_m], stage.scales[block_m + 1]} {
#pragma unroll
    for (int i = 0; i < 2 * fragments_m; ++i) {
      const int row = fragment_position(threadIdx.x % warp_size, i % 2 * 2).row;
      tokens_[i / 2][i % 2] = stage.scales[own.row(i / 2) + row];
    }
  }

  /// Computes acc += partial × the token's scale × the weights' scale.
  __device__ void add(Accumulator& acc, const Accumulator& partial) const {
#pragma unroll
    for (int i = 0; i < fragments_m * fragments_n; ++i) {
      const Position at{i / fragments_n, i % fragments_n};
#pragma unroll
      for (int e = 0; e < 4; ++e) {
        const float scale = tokens_[at.row][e / 2] * weights_[at.col / 2];
        acc[at.row][at.col][e] += partial[at.row][at.col][e] * scale;
      }
    }
  }

 private:
  float weights_[2];
  float tokens_[fragments_m][2];
};

/// The Pipeline passes K tiles from the loader to the tensor cores, for all of a block's tiles.
template <typename T>
class Pipeline {
 public:
  /// Fills every stage but one, and waits for the first.
  __device__ explicit Pipeline(const Args<T>& args) : loader_(args) {
#pragma unroll 1
    for (; loading_.stage < stages - 1; loading_.advance(stages)) {
      loader_.copy_weights(stage(loading_));
      loader_.copy_tokens(stage(loading_));
      loader_.commit();
    }
    ptx::cp_async_wait_group<stages - 2>();
    __syncthreads();
  }

  /// Accumulates the warp's part of the block's next tile.
  __device__ void mainloop(Accumulator& acc, const WarpTile& own, int k_tiles) {
    Fragments fragments[2] = {};
    load_fragments(fragments[0], stage(reading_), 0, own);
#pragma unroll 1
    for (; k_tiles > 0; --k_tiles) {
      if constexpr (is_scaled<T>) {
        const Promotion promotion(stage(reading_), own);
        Accumulator partial = {};
        multiply_k_tile(partial, fragments, own);
        promotion.add(acc, partial);
      } else {
        multiply_k_tile(acc, fragments, own);
      }
    }
  }

 private:
  __device__ static Stage<T>& stage(PipelineState state) {
    return shared_memory<Shared<T>>()[state.stage];
  }

  /// Multiplies one stage while it refills the one before. Each step loads the next step's
  /// fragments, and does a part of the loader's work while the tensor cores are busy.
  __device__ void multiply_k_tile(Accumulator& acc, Fragments (&fragments)[2],
                                  const WarpTile& own) {
#pragma unroll
    for (int step = 0; step < steps; ++step) {
      if (step == steps - 1) {
        loader_.commit();
        ptx::cp_async_wait_group<stages - 2>();
        __syncthreads();  // The next K tile has landed, and nobody reads this one again.
        loading_ = reading_;
        reading_.advance(stages);
      }
      load_fragments(fragments[(step + 1) % 2], stage(reading_), (step + 1) % steps, own);
      multiply<T>(acc, fragments[step % 2], own);
      if (step == 0) loader_.copy_weights(stage(loading_));
      if (step == 1) loader_.copy_tokens(stage(loading_));
    }
  }

  Loader<T> loader_;
  PipelineState loading_;
  PipelineState reading_;
};

/// Rounds a row of fragments whose columns are in the order of `permuted_row`, and writes it to the
/// top left corner of `c`. A lane has one vector in each of two rows.
template <typename C>
__device__ void store_permuted(const Matrix<C>& c, const float (&acc)[fragments_n][4]) {
#pragma unroll
  for (int e = 0; e < 4; e += 2) {
    std::uint32_t pairs[fragments_n];
    for (int j = 0; j < fragments_n; ++j) pairs[j] = pack<C>(acc[j][e], acc[j][e + 1]);
    Vector<C> vector;
    std::memcpy(static_cast<void*>(&vector), pairs, vector_bytes);
    const Position at = fragment_position(threadIdx.x % warp_size, e);
    if (at.row < c.rows) store_vector(c, at.row, permuted_row(at.col), vector);
  }
}

/// Writes the warp's accumulator to C. The rows below the tile belong to other tiles.
template <typename C>
__device__ void store_tile(const Matrix<C>& c, const Accumulator& acc, const WarpTile& own,
                           bool gated, const GateEpilogue& gate) {
  Matrix<C> part = c.from(own.tile.row, own.tile.col);
  part.rows = own.tile.rows;
#pragma unroll
  for (int i = 0; i < fragments_m; ++i) {
    if (!own.has(i)) break;
    if (gated) {
      float out[fragments_n / 2][4];
      gate.apply(out, acc[i]);
      store_fragments(part.from(own.row(i), own.first_weight() / 2), out);
    } else {
      store_permuted(part.from(own.row(i), own.first_weight()), acc[i]);
    }
  }
}

template <typename T>
__global__ void __launch_bounds__(threads, 1) gemm_kernel(Args<T> args, GateEpilogue gate) {
  // The shuffle tells the compiler that the branches on `warp` never divide a warp.
  const int warp = __shfl_sync(all_lanes, threadIdx.x / warp_size, 0);
  ptx::griddepcontrol_wait_and_launch_dependents();

  Pipeline<T> pipeline(args);
  GroupScheduler scheduler(args.ends, args.c.rows, args.c.cols, tile_shape(args.gate));
  for (unsigned index = blockIdx.x;; index += gridDim.x) {
    const WarpTile own{scheduler.find(index), warp};
    if (own.tile.rows == 0) break;
    Accumulator acc = {};
    pipeline.mainloop(acc, own, ceil_div(args.a.cols, block_k<T>));
    store_tile(args.c, acc, own, args.gate != Gate::none, gate);
  }
  clear_rows_past_groups(args.ends, args.c, blockIdx.x * warps + warp, gridDim.x * warps);
}

/// Launches one block on each SM, whatever the groups are.
template <typename T>
Status run(const Args<T>& args, const Context& context) {
  if (const auto status = early_exit(args, context)) return *status;
  const Device& device = current_device();
  const Grid grid{device.sm_count, threads, sizeof(Shared<T>), 1,
                  context.pdl && ptx::has_griddepcontrol(device.architecture)};
  return launch<gemm_kernel<T>>(grid, context, args, GateEpilogue(args.gate));
}

}  // namespace
}  // namespace mma

#ifndef LADDER_TEMPLATES_ONLY  // fp8/kernel.cu compiles the same templates for later GPUs.
template <typename T>
Status portable_gemm(const GroupedGemm<T>& args, const Context& context) {
  return mma::run<T>(args, context);
}

template Status portable_gemm(const GroupedGemm<fp16>&, const Context&);
template Status portable_gemm(const GroupedGemm<bf16>&, const Context&);

Tiling tiling() { return {mma::block_m, mma::block_n, mma::block_k<fp16>, mma::stages}; }
#endif

}  // namespace ladder::grouped_gemm
