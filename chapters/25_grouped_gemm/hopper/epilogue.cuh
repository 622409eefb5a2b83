/// @file
/// Chapter 25's epilogue for an accumulator that holds Cᵀ, which it transposes on its way through
/// shared memory. The threads then store the rows themselves: a TMA store writes a whole box, and
/// would run past the group's end into the next expert's rows.
#pragma once

#include "common/ptx/matrix_move.cuh"
#include "shared.cuh"

namespace ladder::grouped_gemm::wgmma {

/// A Subtile is 32 rows of a consumer's part of C. It takes as many bytes as a slab of weights.
constexpr int subtile_rows = slab_rows / slabs;

template <typename T>
struct Subtile {
  SwizzledTile<T, subtile_rows> slab[slabs];
};

/// Rounds a warp's part of the subtile that starts at token `first`, and writes it transposed. With
/// a gate, the two slabs become one.
template <bool gated, typename T, int fragments>
__device__ __forceinline__ void fill(Subtile<T>& subtile, const float (&acc)[slabs][fragments][4],
                                     int first, const Params<GroupedGemm<T>>& params) {
  constexpr int count = subtile_rows / fragment_cols;
  const auto [row, col] = square_row_transposed(threadIdx.x % warp_size);
  const int warp_col = threadIdx.x / warp_size % ptx::warpgroup_warps * fragment_rows;
  const auto write = [&](int slab, const auto& values, int from) {
#pragma unroll
    for (int j = 0; j < count; j += 2) {
      std::uint32_t square[4];
      pack_square<T>(square, values, from + j);
      ptx::stmatrix_trans(subtile.slab[slab].chunk(j * fragment_cols + row, warp_col + col),
                          square);
    }
  };
  const int from = first / fragment_cols;
  if constexpr (gated) {
    float values[count][4];
#pragma unroll
    for (int e = 0; e < 4 * count; ++e) {
      values[e / 4][e % 4] = params.gate(acc[0][from + e / 4][e % 4], acc[1][from + e / 4][e % 4]);
    }
    write(0, values, 0);
  } else {
    write(0, acc[0], from);
    write(1, acc[1], from);
  }
}

/// A warpgroup copies a subtile's first `c_slabs` slabs to the top left of `c`, whose rows are
/// aligned and long enough. Eight neighbouring lanes store one cache line.
template <int c_slabs, typename T>
__device__ void store_vectors(const Matrix<T>& c, Subtile<T>& subtile) {
  constexpr int rows_at_once = ptx::warpgroup_size / swizzle_chunks;
  const int row = threadIdx.x % ptx::warpgroup_size / swizzle_chunks;
  const int col = threadIdx.x % swizzle_chunks * vector_size<T>;
  Vector<T> vectors[2 * c_slabs];
#pragma unroll
  for (int i = 0; i < 2 * c_slabs; ++i) {
    vectors[i] = load_vector(subtile.slab[i / 2].chunk(row + i % 2 * rows_at_once, col));
  }
  const Matrix<T> own = c.from(row, col);
#pragma unroll
  for (int i = 0; i < 2 * c_slabs; ++i) {
    if (i % 2 * rows_at_once < own.rows) {
      store_global(&own(i % 2 * rows_at_once, i / 2 * slab_rows), vectors[i]);
    }
  }
}

/// Copies the same to any `c`, an element at a time. Each thread takes one column.
template <int c_slabs, typename T>
__device__ void store_elements(const Matrix<T>& c, Subtile<T>& subtile) {
  const int col = threadIdx.x % ptx::warpgroup_size;
  if (col >= min(c.cols, c_slabs * slab_rows)) return;
#pragma unroll 1
  for (int row = 0; row < min(c.rows, subtile_rows); ++row) {
    c(row, col) = subtile.slab[col / slab_rows].chunk(row, col % slab_rows)[col % vector_size<T>];
  }
}

/// A warpgroup stores its accumulator to `c`, a subtile at a time. `staging` has room for two, so
/// that a warp may fill one while a slower warp still reads the other.
template <bool gated, typename T, int fragments>
__device__ __forceinline__ void store_transposed(const Matrix<T>& c,
                                                 const float (&acc)[slabs][fragments][4],
                                                 const Params<GroupedGemm<T>>& params,
                                                 void* staging) {
  constexpr int c_slabs = gated ? 1 : slabs;
  const bool whole = whole_tile(c, 1, c_slabs * slab_rows);
  const int consumer = ptx::warpgroup_index() - 1;
#pragma unroll
  for (int first = 0; first < fragments * fragment_cols; first += subtile_rows) {
    if (first >= c.rows) break;
    auto& subtile = static_cast<Subtile<T>*>(staging)[first / subtile_rows % 2];
    fill<gated>(subtile, acc, first, params);
    ptx::bar_sync_warpgroup(consumer);
    whole ? store_vectors<c_slabs>(c.from(first, 0), subtile)
          : store_elements<c_slabs>(c.from(first, 0), subtile);
  }
}

}  // namespace ladder::grouped_gemm::wgmma
