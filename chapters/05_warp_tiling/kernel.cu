/// @file
/// Chapter 05: every access moves 16 bytes, and no two lanes of a warp collide on a bank.
///
/// Chapter 04 placed threads without regard to warps. Here each warp has a compact tile of its own,
/// and a thread's 8×8 accumulator is four 4×4 squares spread over that tile. A is transposed on its
/// way into shared memory, so that a thread's values of A lie side by side, as those of B do.

#include "common/core/launch.cuh"
#include "common/tile/tile_order.hpp"
#include "common/tile/vector_access.cuh"
#include "common/tile/warp_layout.hpp"
#include "kernel.hpp"

namespace ladder::warp_tiling {
namespace {

constexpr int block_m = 128;
constexpr int block_n = 128;
constexpr int block_k = 8;
constexpr int warp_m = 32;
constexpr int warp_n = 64;
constexpr int thread_m = 8;
constexpr int thread_n = 8;
constexpr int threads = (block_m / thread_m) * (block_n / thread_n);
constexpr int blocks_per_sm = 2;  // This limits the compiler to 128 registers a thread.

// A warp's lanes form a `lanes_m` × `lanes_n` grid of 4×4 squares, which repeats over its tile. So
// a thread's own squares are `vec_width * lanes_m` rows and `vec_width * lanes_n` columns apart.
constexpr int lanes_m = warp_m / thread_m;
constexpr int lanes_n = warp_n / thread_n;
static_assert(lanes_m * lanes_n == warp_size, "a warp's thread tiles fill its tile");

// Each thread loads this many vectors of A's tile and of B's.
constexpr int a_vectors = block_m * block_k / vec_width / threads;
constexpr int b_vectors = block_k * block_n / vec_width / threads;

/// A stage holds one tile of A, transposed, and one tile of B in shared memory.
struct Stage {
  float a[block_k][block_m + transposed_padding];
  float b[block_k][block_n];
};

/// Fetched holds this thread's part of a stage in registers, on its way from global to shared
/// memory.
struct Fetched {
  Vector<float> a[a_vectors];
  Vector<float> b[b_vectors];
};

/// The fragments are the values of A and B that this thread multiplies for one k.
struct Fragments {
  Vector<float> a[thread_m / vec_width];
  Vector<float> b[thread_n / vec_width];
};

/// The accumulator holds this thread's elements of C, in registers, while they are summed over K.
using Accumulator = float[thread_m][thread_n];

/// Returns the first row and column of this thread's outputs within the block's tile.
__device__ Position own_corner() {
  constexpr int warps_n = block_n / warp_n;
  const int warp = threadIdx.x / warp_size;
  const Position lane = lane_position(threadIdx.x % warp_size, lanes_n);
  return {warp / warps_n * warp_m + lane.row * vec_width,
          warp % warps_n * warp_n + lane.col * vec_width};
}

/// Returns where, in A's tile, this thread's vector `v` is. `b_place` does so for B's tile.
__device__ Position a_place(int v) { return a_vector_position(v * threads + threadIdx.x, block_m); }
__device__ Position b_place(int v) {
  return vector_position<float>(v * threads + threadIdx.x, block_n);
}

/// Counts the tiles along K that lie wholly inside both operands. It is 0 if rows are misaligned.
__device__ int whole_tiles(const Matrix<const float>& a, const Matrix<const float>& b) {
  return whole_tile(a, block_m, 1) && whole_tile(b, 1, block_n) ? a.cols / block_k : 0;
}

/// Loads this thread's vectors of A's and B's tiles from global memory into registers. If the tiles
/// are `whole`, the loads need no edge tests.
__device__ Fetched fetch_tile(const Matrix<const float>& a, const Matrix<const float>& b,
                              bool whole) {
  Fetched fetched;
  for (int v = 0; v < a_vectors; ++v) {
    const auto [row, k] = a_place(v);
    fetched.a[v] = whole ? load_vector(&a(row, k)) : load_vector(a, row, k);
  }
  for (int v = 0; v < b_vectors; ++v) {
    const auto [k, col] = b_place(v);
    fetched.b[v] = whole ? load_vector(&b(k, col)) : load_vector(b, k, col);
  }
  return fetched;
}

/// Stores the fetched vectors to shared memory, and transposes A's tile on the way.
__device__ void stash_tile(Stage& stage, const Fetched& fetched) {
  for (int v = 0; v < a_vectors; ++v) {
    const auto [row, k] = a_place(v);
    for (int i = 0; i < vec_width; ++i) stage.a[k + i][row] = fetched.a[v][i];
  }
  for (int v = 0; v < b_vectors; ++v) {
    const auto [k, col] = b_place(v);
    store_vector(&stage.b[k][col], fetched.b[v]);
  }
}

/// Loads this thread's fragments for one k from shared memory. `own` comes from `own_corner`.
__device__ Fragments load_fragments(const Stage& stage, int k, Position own) {
  Fragments fragments;
  for (int i = 0; i < thread_m; i += vec_width) {
    fragments.a[i / vec_width] = load_vector(&stage.a[k][own.row + i * lanes_m]);
  }
  for (int j = 0; j < thread_n; j += vec_width) {
    fragments.b[j / vec_width] = load_vector(&stage.b[k][own.col + j * lanes_n]);
  }
  return fragments;
}

/// Adds the outer product of the fragments to the accumulator. It goes down one column and up the
/// next (a serpentine order), so each multiply-add shares an operand with the one before it. The
/// hardware keeps that operand at hand instead of reading the register file again.
__device__ void multiply_fragments(Accumulator& acc, const Fragments& fragments) {
  for (int j = 0; j < thread_n; ++j) {
    for (int turn = 0; turn < thread_m; ++turn) {
      const int i = j % 2 == 0 ? turn : thread_m - 1 - turn;
      acc[i][j] +=
          fragments.a[i / vec_width][i % vec_width] * fragments.b[j / vec_width][j % vec_width];
    }
  }
}

/// Writes the accumulator to C in vectors. A vector needs four neighbouring registers. Adding zero
/// makes a copy for the store, which leaves the compiler free to keep the accumulator in whichever
/// registers the mainloop reads fastest.
__device__ void store_tile(const Matrix<float>& c, const Accumulator& acc) {
#pragma unroll
  for (int i = 0; i < thread_m; ++i) {
#pragma unroll
    for (int j = 0; j < thread_n; j += vec_width) {
      Vector<float> vector;
      for (int e = 0; e < vec_width; ++e) vector[e] = acc[i][j + e] + 0.0F;
      store_vector(c, i / vec_width * vec_width * lanes_m + i % vec_width, j * lanes_n, vector);
    }
  }
}

__global__ void __launch_bounds__(threads, blocks_per_sm) gemm_kernel(Gemm args) {
  auto& stage = shared_memory<Stage>();
  const Position tile = tile_corner(args.c, block_m, block_n, blockIdx.x);
  auto a = args.a.from(tile.row, 0);
  auto b = args.b.from(0, tile.col);
  const auto c = args.c.from(tile.row, tile.col);
  const Position own = own_corner();

  Accumulator acc = {};
  const auto step = [&](bool whole) {
    stash_tile(stage, fetch_tile(a, b, whole));
    __syncthreads();
#pragma unroll
    for (int k = 0; k < block_k; ++k) multiply_fragments(acc, load_fragments(stage, k, own));
    __syncthreads();
    a = a.from(0, block_k);
    b = b.from(block_k, 0);
  };
  // The mainloop has two copies. Nearly all the time goes to the first, which has no edge tests.
  for (int tiles_left = whole_tiles(a, b); tiles_left > 0; --tiles_left) step(true);
  while (a.cols > 0) step(false);
  store_tile(c.from(own.row, own.col), acc);
}

}  // namespace

Status gemm(const Gemm& args, const Context& context) {
  if (const auto status = early_exit(args, context)) return *status;
  const Grid grid{tile_count(args.c, block_m, block_n), threads, sizeof(Stage)};
  return launch<gemm_kernel>(grid, context, args);
}

Tiling tiling() { return {block_m, block_n, block_k}; }

}  // namespace ladder::warp_tiling
