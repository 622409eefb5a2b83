/// @file
/// Chapter 25's portable kernel: a persistent grouped GEMM on `mma.sync`, from sm_80 on.
///
/// The pipeline is chapter 10's, and the FP8 arithmetic chapter 16's. What is new is that a tile
/// has any number of rows up to 128, which only the GPU knows. The mainloop is compiled for 32, 64,
/// 96 and 128 rows, and each tile takes the smallest that holds it. So one kernel streams the
/// weights for a few tokens, and keeps the tensor cores busy for thousands. Testing for each
/// fragment inside one mainloop was much slower.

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
constexpr int fragments_n = warp_n / fragment_cols;
constexpr int max_fragments_m = block_m / row_step;
static_assert(warps / warps_n * fragment_rows == row_step);

template <typename T>
using Shared = Stage<T>[stages];
static_assert(sizeof(Shared<fp16>) <= 99 << 10, "sm_86, sm_89 and sm_120 have no more");

using Accumulator = float[max_fragments_m][fragments_n][4];

/// Returns the first of the warp's tokens and of its 32 rows of weights. The warps stand in two
/// rows, which take turns: a warp has 16 of every 32 tokens.
__device__ Position warp_corner() {
  const int warp = threadIdx.x / warp_size;
  return {warp / warps_n * fragment_rows, warp % warps_n * warp_n};
}

/// The fragments are a lane's part of its warp's operands, for one step.
template <typename T, int fragments_m>
struct Fragments {
  /// Loads a step of the stage. `ldmatrix` moves 16-bit elements, whatever they mean.
  __device__ void load(Stage<T>& stage, int step) {
    const auto address = [&](auto& tile, int first_row, Position lane) {
      const int col = (step * square_side + lane.col) * 2 / sizeof(T);
      return tile.chunk(lane.row, col) + first_row * block_k<T>;  // The swizzle repeats.
    };
    const int lane = threadIdx.x % warp_size;
    const T* b = address(stage.weights, warp_corner().col, square_row_transposed(lane));
    const T* a = address(stage.tokens, warp_corner().row, square_row(lane));
#pragma unroll
    for (int j = 0; j < fragments_n / 2; ++j) {
      ptx::ldmatrix(weights[j], b + j * square_side * block_k<T>);
    }
#pragma unroll
    for (int i = 0; i < fragments_m; ++i) ptx::ldmatrix(tokens[i], a + i * row_step * block_k<T>);
  }

  /// Adds the step's product to the accumulator.
  __device__ void multiply(Accumulator& acc) const {
#pragma unroll
    for (int index = 0; index < fragments_m * fragments_n; ++index) {
      const auto [i, j] = Position{index / fragments_n, index % fragments_n};
      const std::uint32_t* b = &weights[j / 2][j % 2 * 2];
      if constexpr (is_scaled<T>) {
        ptx::mma_m16n8k32_e4m3(acc[i][j], tokens[i], b[0], b[1]);
      } else {
        ptx::mma_m16n8k16<T>(acc[i][j], tokens[i], b[0], b[1]);
      }
    }
  }

  std::uint32_t tokens[fragments_m][4];
  std::uint32_t weights[fragments_n / 2][4];
};

/// A Promotion holds a lane's scales for one K tile in FP8. It reads them before the K tile is
/// multiplied, because other warps may be refilling the stage by the time that it needs them.
template <int fragments_m>
class Promotion {
 public:
  __device__ explicit Promotion(const Stage<e4m3>& stage)
      : weights_{stage.scales[block_m], stage.scales[block_m + 1]} {
#pragma unroll
    for (int i = 0; i < 2 * fragments_m; ++i) {
      const int row = fragment_position(threadIdx.x % warp_size, i % 2 * 2).row;
      tokens_[i / 2][i % 2] = stage.scales[warp_corner().row + i / 2 * row_step + row];
    }
  }

  /// Computes acc += partial × the token's scale × the weights' scale.
  __device__ void add(Accumulator& acc, const Accumulator& partial) const {
#pragma unroll
    for (int index = 0; index < fragments_m * fragments_n; ++index) {
      const auto [i, j] = Position{index / fragments_n, index % fragments_n};
#pragma unroll
      for (int e = 0; e < 4; ++e) {
        acc[i][j][e] += partial[i][j][e] * (tokens_[i][e / 2] * weights_[j / 2]);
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
      loader_.prepare(stage(loading_));
      loader_.copy_weights(stage(loading_));
      loader_.copy_tokens(stage(loading_));
      loader_.commit();
    }
    ptx::cp_async_wait_group<stages - 2>();
    __syncthreads();
  }

  /// Accumulates the warp's part of the block's next tile, which has `rows` tokens. It leaves the
  /// mainloop whenever the loader has something to prepare, so that the mainloop has no branch.
  __device__ void accumulate(Accumulator& acc, int rows, int k_tiles) {
    while (k_tiles > 0) {
      const int count = min(k_tiles, loader_.prepare(stage(loading_)));
      mainloop_for(rows, acc, count);
      k_tiles -= count;
    }
  }

 private:
  __device__ static Stage<T>& stage(PipelineState state) {
    return shared_memory<Shared<T>>()[state.stage];
  }

  /// Runs the smallest mainloop that holds `rows` tokens.
  template <int fragments_m = 1>
  __device__ void mainloop_for(int rows, Accumulator& acc, int k_tiles) {
    if constexpr (fragments_m < max_fragments_m) {
      if (rows > fragments_m * row_step) return mainloop_for<fragments_m + 1>(rows, acc, k_tiles);
    }
    mainloop<fragments_m>(acc, k_tiles);
  }

  template <int fragments_m>
  __device__ void mainloop(Accumulator& acc, int k_tiles) {
    Fragments<T, fragments_m> next;
    next.load(stage(reading_), 0);
#pragma unroll 1
    for (; k_tiles > 0; --k_tiles) {
      if constexpr (is_scaled<T>) {
        const Promotion<fragments_m> promotion(stage(reading_));
        Accumulator partial = {};
        multiply_k_tile(partial, next);
        promotion.add(acc, partial);
      } else {
        multiply_k_tile(acc, next);
      }
    }
  }

  /// Multiplies one stage while it refills the one before. Each step loads the next step's
  /// fragments, and does a part of the loader's work while the tensor cores are busy.
  template <int fragments_m>
  __device__ void multiply_k_tile(Accumulator& acc, Fragments<T, fragments_m>& next) {
#pragma unroll
    for (int step = 0; step < steps; ++step) {
      const auto fragments = next;
      if (step == steps - 1) {
        loader_.commit();
        ptx::cp_async_wait_group<stages - 2>();
        __syncthreads();  // The next K tile has landed, and nobody reads this one again.
        loading_ = reading_;
        reading_.advance(stages);
      }
      next.load(stage(reading_), (step + 1) % steps);
      fragments.multiply(acc);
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
    Vector<C> vector;
#pragma unroll
    for (int i = 0; i < vector_size<C>; ++i) vector[i] = C(acc[i / 2][e + i % 2]);
    const Position at = fragment_position(threadIdx.x % warp_size, e);
    if (at.row < c.rows) store_vector(c, at.row, permuted_row(at.col), vector);
  }
}

/// Writes the warp's accumulator to the tile's place in C.
template <typename C>
__device__ void store_tile(const Matrix<C>& c, const Tile& tile, const Accumulator& acc, bool gated,
                           const GateEpilogue& gate) {
  Matrix<C> part = c.from(tile.row, tile.col);
  part.rows = tile.rows;  // The rows below belong to other tiles.
  part = part.from(warp_corner().row, gated ? warp_corner().col / 2 : warp_corner().col);
#pragma unroll
  for (int i = 0; i < max_fragments_m; ++i, part = part.from(row_step, 0)) {
    if (part.empty()) break;
    if (gated) {
      float out[fragments_n / 2][4];
      gate.apply(out, acc[i]);
      store_fragments(part, out);
    } else {
      store_permuted(part, acc[i]);
    }
  }
}

template <typename T>
__global__ void __launch_bounds__(threads, 1) gemm_kernel(Args<T> args, GateEpilogue gate) {
  ptx::griddepcontrol_wait_and_launch_dependents();
  Pipeline<T> pipeline(args);
  GroupScheduler scheduler(args.ends, args.c.rows, args.c.cols, tile_shape(args.gate));
  for (unsigned index = blockIdx.x;; index += gridDim.x) {
    const Tile tile = scheduler.find(index);
    if (tile.rows == 0) break;
    Accumulator acc = {};
    pipeline.accumulate(acc, tile.rows, ceil_div(args.a.cols, block_k<T>));
    store_tile(args.c, tile, acc, args.gate != Gate::none, gate);
  }
  const unsigned warp = blockIdx.x * warps + threadIdx.x / warp_size;
  clear_rows_past_groups(args.ends, args.c, warp, gridDim.x * warps);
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
