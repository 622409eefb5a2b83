/// @file
/// Chapter 05's loads, products and stores with the sizes as parameters, for chapters 06 and 07.
#pragma once

#include "common/tile/vector_access.cuh"
#include "common/tile/warp_layout.hpp"

namespace ladder {

/// TileSizes holds the sizes of the block tile, the warp tile and the thread tile.
struct TileSizes {
  int block_m, block_n, block_k;
  int warp_m, warp_n;
  int thread_m, thread_n;

  [[nodiscard]] constexpr int threads() const {
    return (block_m / thread_m) * (block_n / thread_n);
  }

  /// Returns the rule that these sizes break, or null. It can be called at compile time.
  [[nodiscard]] constexpr const char* flaw() const {
    if (thread_m % vec_width != 0 || thread_n % vec_width != 0)
      return "a thread tile is made of 4x4 squares";
    if (warp_m * warp_n != warp_size * thread_m * thread_n || warp_m % (2 * thread_m) != 0) {
      return "32 thread tiles, in an even number of rows, must fill a warp tile";
    }
    if (block_m % warp_m != 0 || block_n % warp_n != 0) return "warp tiles must fill a block tile";
    if (threads() > 1024) return "a block has at most 1024 threads";
    if (block_k % (2 * vec_width) != 0) return "a row of A's tile is made of 32-byte sectors";
    if (block_m * block_k % (vec_width * threads()) != 0 ||
        block_n * block_k % (vec_width * threads()) != 0) {
      return "every thread must load the same number of vectors";
    }
    return nullptr;
  }
};

/// RegisterTile gathers chapter 05's types and device functions for one choice of sizes. If the
/// block is `sliced`, it holds several groups of `threads` threads, each with a tile of its own.
template <TileSizes sizes, bool sliced = false>
struct RegisterTile {
  static_assert(sizes.flaw() == nullptr);
  static constexpr int block_m = sizes.block_m;
  static constexpr int block_n = sizes.block_n;
  static constexpr int block_k = sizes.block_k;
  static constexpr int warp_m = sizes.warp_m;
  static constexpr int warp_n = sizes.warp_n;
  static constexpr int thread_m = sizes.thread_m;
  static constexpr int thread_n = sizes.thread_n;
  static constexpr int threads = sizes.threads();
  static constexpr int lanes_m = warp_m / thread_m;
  static constexpr int lanes_n = warp_n / thread_n;
  static constexpr int a_vectors = block_m * block_k / vec_width / threads;
  static constexpr int b_vectors = block_k * block_n / vec_width / threads;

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

  using Accumulator = float[thread_m][thread_n];

  /// Returns this thread's index among those that share its tile.
  static __device__ unsigned thread() { return sliced ? threadIdx.x % threads : threadIdx.x; }

  /// Returns the first row and column of this thread's outputs within the block's tile.
  static __device__ Position own_corner() {
    constexpr int warps_n = block_n / warp_n;
    const int warp = thread() / warp_size;
    const Position lane = lane_position(thread() % warp_size, lanes_n);
    return {warp / warps_n * warp_m + lane.row * vec_width,
            warp % warps_n * warp_n + lane.col * vec_width};
  }

  /// Returns where, in A's tile, this thread's vector `v` is. `b_place` does so for B's tile.
  static __device__ Position a_place(int v) {
    return a_vector_position(v * threads + thread(), block_m);
  }
  static __device__ Position b_place(int v) {
    return vector_position<float>(v * threads + thread(), block_n);
  }

  /// Counts the tiles along K that lie wholly inside both operands. It is 0 if rows are misaligned.
  static __device__ int whole_tiles(const Matrix<const float>& a, const Matrix<const float>& b) {
    return whole_tile(a, block_m, 1) && whole_tile(b, 1, block_n) ? a.cols / block_k : 0;
  }

  /// Loads this thread's vectors of A's and B's tiles from global memory into registers. If the
  /// tiles are `whole`, the loads need no edge tests.
  static __device__ Fetched fetch_tile(const Matrix<const float>& a, const Matrix<const float>& b,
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
  static __device__ void stash_tile(Stage& stage, const Fetched& fetched) {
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
  static __device__ Fragments load_fragments(const Stage& stage, int k, Position own) {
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
  static __device__ void multiply_fragments(Accumulator& acc, const Fragments& fragments) {
    for (int j = 0; j < thread_n; ++j) {
      for (int turn = 0; turn < thread_m; ++turn) {
        const int i = j % 2 == 0 ? turn : thread_m - 1 - turn;
        acc[i][j] +=
            fragments.a[i / vec_width][i % vec_width] * fragments.b[j / vec_width][j % vec_width];
      }
    }
  }

  /// Writes the accumulator to C in vectors. A vector needs four neighbouring registers. Adding
  /// zero makes a copy for the store, which leaves the compiler free to keep the accumulator in
  /// whichever registers the mainloop reads fastest.
  static __device__ void store_tile(const Matrix<float>& c, const Accumulator& acc) {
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
};

}  // namespace ladder
