/// @file
/// Chapter 05's loads, products and stores with the sizes as parameters, for chapters 06 and 07.
#pragma once

#include "common/tile/vector_access.cuh"
#include "common/tile/warp_layout.hpp"

namespace ladder {

struct TileSizes {
  int block_m, block_n, block_k;
  int warp_m, warp_n;
  int thread_m, thread_n;

  [[nodiscard]] constexpr int threads() const {
    return (block_m / thread_m) * (block_n / thread_n);
  }

  /// The rule that these sizes break, or null. It can be asked at compile time.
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

template <TileSizes sizes>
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

  struct Stage {
    float a[block_k][block_m + transposed_padding];
    float b[block_k][block_n];
  };

  /// This thread's share of a stage, on its way from global to shared memory.
  struct Fetched {
    Vector<float> a[a_vectors];
    Vector<float> b[b_vectors];
  };

  /// What this thread multiplies for one value of k.
  struct Fragments {
    Vector<float> a[thread_m / vec_width];
    Vector<float> b[thread_n / vec_width];
  };

  using Accumulator = float[thread_m][thread_n];

  /// The first row and column of this thread's sums within the block's tile.
  static __device__ Position own_corner() {
    constexpr int warps_n = block_n / warp_n;
    const int warp = threadIdx.x / warp_size;
    const Position lane = lane_position(threadIdx.x % warp_size, lanes_n);
    return {warp / warps_n * warp_m + lane.row * vec_width,
            warp % warps_n * warp_n + lane.col * vec_width};
  }

  static __device__ Position a_place(int v) {
    return a_vector_position(v * threads + threadIdx.x, block_m);
  }
  static __device__ Position b_place(int v) {
    return vector_position<float>(v * threads + threadIdx.x, block_n);
  }

  /// How many tiles along K lie wholly inside both operands, with aligned rows.
  static __device__ int whole_tiles(const Matrix<const float>& a, const Matrix<const float>& b) {
    return whole_tile(a, block_m, 1) && whole_tile(b, 1, block_n) ? a.cols / block_k : 0;
  }

  /// The loads of a `whole` tile need no edge tests.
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

  /// Up one column of sums and down the next: each multiply-add then shares an operand with the one
  /// before it, which the hardware keeps at hand instead of reading the register file again.
  static __device__ void multiply_fragments(Accumulator& acc, const Fragments& fragments) {
    for (int j = 0; j < thread_n; ++j) {
      for (int turn = 0; turn < thread_m; ++turn) {
        const int i = j % 2 == 0 ? turn : thread_m - 1 - turn;
        acc[i][j] +=
            fragments.a[i / vec_width][i % vec_width] * fragments.b[j / vec_width][j % vec_width];
      }
    }
  }

  /// A vector needs four neighbouring registers. Adding zero makes a copy for the store, which
  /// leaves the compiler free to keep the sums wherever the main loop reads them fastest.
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
