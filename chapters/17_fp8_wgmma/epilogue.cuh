/// @file
/// Chapter 17's epilogue, and the sum of split-K partials that may come before it.
#pragma once

#include "common/ptx/tma.cuh"
#include "shared.cuh"

namespace ladder::fp8_wgmma {

/// Rounds this warp's 16 rows to C's type and stores them at `corner` in C. If it can, it stages
/// them in shared memory as 64-column subtiles, starts a TMA store for each, and does not wait.
/// Where the width is no multiple of 64, the last subtile overlaps the one before it.
template <typename Shared, typename T>
__device__ void epilogue(const Params<T>& params, Position corner,
                         const ptx::WgmmaAccumulator<Shared::c_cols>& acc,
                         typename Shared::Staging& staging) {
  using C = typename Shared::C;
  if constexpr (Shared::c_cols >= subtile_cols) {
    if (params.tma_stores_c) {
      const auto first_col = [](int i) {
        return min(i * subtile_cols, Shared::c_cols - subtile_cols);
      };
      const Position own = square_row(threadIdx.x % warp_size);
      ptx::cp_async_bulk_wait_group_read<0>();  // TMA has read the previous tile's rows.
      __syncwarp();
#pragma unroll
      for (int j = 0; j < Shared::subtiles * subtile_cols; j += square_side) {
        std::uint32_t square[4];
        const int col = j % subtile_cols;
        pack_square<C>(square, acc, (first_col(j / subtile_cols) + col) / fragment_cols);
        ptx::stmatrix(staging.subtile[j / subtile_cols].chunk(own.row, col + own.col), square);
      }
      ptx::fence_proxy_async();
      __syncwarp();
      if (ptx::elect_sync()) {
        for (int i = 0; i < Shared::subtiles; ++i) {
          const Position at{corner.row, corner.col + first_col(i)};
          params.c_exceeds_l2 ? ptx::cp_async_bulk_tensor_store(params.c, at, &staging.subtile[i],
                                                                ptx::createpolicy_evict_first())
                              : ptx::cp_async_bulk_tensor_store(params.c, at, &staging.subtile[i]);
        }
        ptx::cp_async_bulk_commit_group();
      }
      return;
    }
  }
  __syncwarp();
  const Matrix<bf16> c = params.args.c.from(corner.row, corner.col);  // Its type may be `C`.
  store_rows<Shared::c_cols>(Matrix<C>{reinterpret_cast<C*>(c.data), c.rows, c.cols, c.stride}, acc,
                             &ptx::keep_address(staging.rows));
}

/// Exchanges each even element of an accumulator with its odd neighbour, which costs no
/// instruction. `st.async` sends four registers in a row, so it fixes which elements are in even
/// registers, as wgmma does for the partial accumulator. Even and odd registers are in two banks.
/// Unswapped, each multiply-add of the promotion would read both accumulators from one bank, and
/// take twice as long.
template <int count>
__device__ void swap_neighbours(float (&acc)[count][4]) {
#pragma unroll
  for (int j = 0; j < count; ++j) {
    const float before[] = {acc[j][0], acc[j][1], acc[j][2], acc[j][3]};
#pragma unroll
    for (int e = 0; e < 4; ++e) acc[j][e] = before[e ^ 1];
  }
}

/// Adds up the split-K partials of the cluster's blocks, as in chapter 14, with the stages as
/// scratch memory. Returns whether this warp has the total, and so must store it.
template <typename Shared>
__device__ bool add_splits(Shared& shared, int splits, int split, int warp,
                           ptx::WgmmaAccumulator<Shared::block_n>& acc) {
  auto* partials = reinterpret_cast<Partials<Shared::block_n>*>(ptx::keep_address(shared.stage)) +
                   (warp >> log2_up_to_4(splits)) * (splits - 1);
  ptx::barrier_cluster_relaxed();  // After this, no warp of the cluster reads a stage.
  swap_neighbours(acc);
  const bool has_total =
      reduce_split_k<Shared::block_n>(acc, partials, shared.partials_arrived, splits, split, warp);
  swap_neighbours(acc);
  return has_total;
}

/// Returns the buffer through which this warp stores its rows. The largest tile has none of its
/// own, and takes the stages' memory once every warp has finished with them.
template <typename Shared>
__device__ typename Shared::Staging& staging_of(Shared& shared, int warp) {
  if constexpr (Shared::has_staging) {
    return shared.staging[warp];
  } else {
    ptx::barrier_cluster_relaxed();
    return reinterpret_cast<typename Shared::Staging*>(shared.stage)[warp];
  }
}

}  // namespace ladder::fp8_wgmma
