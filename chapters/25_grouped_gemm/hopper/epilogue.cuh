/// @file
/// Chapter 25's epilogue. The accumulator holds Cᵀ, so it is transposed on its way through shared
/// memory. The threads then store the rows themselves: a TMA store writes a whole box, and would
/// run past the group's end into the next expert's rows.
#pragma once

#include "common/ptx/matrix_move.cuh"
#include "common/ptx/tma.cuh"
#include "consumer.cuh"

namespace ladder::grouped_gemm::wgmma {

/// A subtile is this many tokens. Its two slabs of C's columns take as many bytes as a slab of
/// weights does.
constexpr int subtile_rows = slab_rows / slabs;

template <typename C>
struct Subtile {
  SwizzledTile<C, subtile_rows> slab[slabs];
};

/// Rounds a warp's part of the subtile that starts at token `first`, and writes it transposed. With
/// a gate, the two slabs become one.
template <typename C, typename Args>
__device__ __forceinline__ void fill(Subtile<C>& subtile, const Accumulator<Args>& acc, int first,
                                     const Params<Args>& params) {
  const auto [row, col] = square_row_transposed(threadIdx.x % warp_size);
  const int warp_col = threadIdx.x / warp_size % ptx::warpgroup_warps * fragment_rows;
  const auto write = [&](int slab, int token, const auto& fragments, int j) {
    std::uint32_t square[4];
    pack_square<C>(square, fragments, j);
    ptx::stmatrix_trans(subtile.slab[slab].chunk(token + row, warp_col + col), square);
  };
#pragma unroll
  for (int token = 0; token < subtile_rows; token += square_side) {
    if (first + token >= widest<Args>) break;
    const int j = (first + token) / fragment_cols;
    if (params.gated()) {
      float gated[2][4];
#pragma unroll
      for (int e = 0; e < 8; ++e) {
        const int fragment = min(j + e / 4, widest<Args> / fragment_cols - 1);
        gated[e / 4][e % 4] = params.gate(acc.slab[0][fragment][e % 4], acc.slab[1][fragment][e % 4]);
      }
      write(0, token, gated, 0);
    } else {
      write(0, token, acc.slab[0], j);
      write(1, token, acc.slab[1], j);
    }
  }
}

/// A warpgroup copies a subtile to the top left of `c`, which ends where the tile does. Eight
/// neighbouring lanes store one cache line.
template <typename C>
__device__ void store_subtile(const Matrix<C>& c, Subtile<C>& subtile, int c_slabs) {
  constexpr int rows_at_once = ptx::warpgroup_size / swizzle_chunks;
  const int row = threadIdx.x % ptx::warpgroup_size / swizzle_chunks;
  const int col = threadIdx.x % swizzle_chunks * vector_size<C>;
  const Matrix<C> own = c.from(row, col);
  const auto read = [&](int i) {
    return load_vector(subtile.slab[i / 2].chunk(row + i % 2 * rows_at_once, col));
  };
  if (!whole_tile(c, 1, c_slabs * slab_rows)) {
#pragma unroll 1
    for (int i = 0; i < 2 * c_slabs; ++i) {
      store_vector(own, i % 2 * rows_at_once, i / 2 * slab_rows, read(i));
    }
    return;
  }
#pragma unroll
  for (int i = 0; i < 2 * slabs; ++i) {
    if (i / 2 < c_slabs && i % 2 * rows_at_once < own.rows) {
      store_global(&own(i % 2 * rows_at_once, i / 2 * slab_rows), read(i));
    }
  }
}

/// Stores a consumer's part of a tile. It needs no buffers of its own: nobody else reads this
/// consumer's two slabs of weights in the tile's last `stage`, so the subtiles take turns in them.
template <typename Args>
__device__ __forceinline__ void store_tile(const Accumulator<Args>& acc, const Params<Args>& params,
                           const Tile& tile, int consumer, unsigned char* stage) {
  using C = std::remove_reference_t<decltype(*params.args.c.data)>;
  const int c_slabs = params.gated() ? 1 : slabs;
  Matrix<C> c = params.args.c.from(tile.row, tile.col).from(0, consumer * c_slabs * slab_rows);
  c.rows = tile.rows;
  ptx::bar_sync_warpgroup(consumer);  // All four warps' wgmmas have finished with the slabs.
#pragma unroll
  for (int first = 0; first < widest<Args>; first += subtile_rows) {
    if (first >= tile.rows) break;
    const int slab = params.slab_of(consumer, first / subtile_rows % slabs);
    auto& subtile = *reinterpret_cast<Subtile<C>*>(stage + slab * slab_bytes);
    fill(subtile, acc, first, params);
    ptx::bar_sync_warpgroup(consumer);
    if (!(params.flags & 8)) store_subtile(c.from(first, 0), subtile, c_slabs);
  }
  ptx::fence_proxy_async();  // TMA will overwrite what these threads have written and read.
  __syncwarp();
}

}  // namespace ladder::grouped_gemm::wgmma
