/// @file
/// Chapter 23's epilogues for a tile that covers only a part of K. Either way, an element's
/// partials are added in the order of their splits, so every run gives the same bits.
#pragma once

#include "common/core/launch.cuh"
#include "common/ptx/griddepcontrol.cuh"
#include "common/ptx/matrix_move.cuh"
#include "common/tile/fragment.hpp"
#include "common/tile/store_fragments.cuh"
#include "common/tile/vector_access.cuh"
#include "shared.cuh"

namespace ladder::tile_scheduling {

/// One 16×8 fragment of one split's accumulator, as it lies in a warp's registers.
using FragmentPartials = Vector<float>[warp_size];

/// Stores a lane's part of a fragment. `store_vector` would take the floats as integers, which
/// makes ptxas serialize the wgmmas.
__device__ inline void store_fragment(Vector<float>& to, const float (&fragment)[4]) {
  reinterpret_cast<float4&>(to) = {fragment[0], fragment[1], fragment[2], fragment[3]};
}

/// A FragmentWriter writes sums to a warp's part of C. `corner` is that of its consumer's part.
template <typename T>
class FragmentWriter {
 public:
  __device__ FragmentWriter(const Params<T>& params, Corner corner, int warp)
      : slab_fragments_(params.plan.block_n / fragment_cols),
        row_step_(params.plan.swap_ab ? 1 : params.c.stride),
        col_step_(params.plan.swap_ab ? params.c.stride : 1) {
    const Position own = fragment_position(threadIdx.x % warp_size, 0);
    const unsigned row = corner.row + warp % ptx::warpgroup_warps * fragment_rows + own.row;
    const unsigned col = corner.col + own.col;
    first_ = params.c.data + row * row_step_ + col * col_step_;
    rows_ = static_cast<int>((params.plan.swap_ab ? params.c.cols : params.c.rows) - row);
    cols_ = static_cast<int>((params.plan.swap_ab ? params.c.rows : params.c.cols) - col);
  }

  /// Writes fragment `j` of the warp's accumulator.
  __device__ void write(int j, const Vector<float>& sum) const {
    const int slab = j < slab_fragments_ ? 0 : 1;
    const int row = slab * slab_rows;
    const int col = (j - slab * slab_fragments_) * fragment_cols;
    T* to = first_ + row * row_step_ + col * col_step_;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const auto [down, right] = fragment_position(0, i);
      if (row + down < rows_ && col + right < cols_)
        to[down * row_step_ + right * col_step_] = T(sum[i]);
    }
  }

 private:
  int slab_fragments_;
  std::int64_t row_step_;  // The distance in C from a row of the MMA's output to the next,
  std::int64_t col_step_;  // and from a column to the next.
  T* first_;               // This lane's first element.
  int rows_;               // The rows and columns that C has from there on.
  int cols_;
};

/// Writes a warp's accumulator to the workspace, in the order of its registers.
template <int slabs, int block_n>
__device__ void store_partials(const Accumulator<slabs, block_n>& acc, float* workspace, int warps,
                               int warp) {
  constexpr int slab_fragments = block_n / fragment_cols;
  auto* own = reinterpret_cast<FragmentPartials*>(workspace) +
              (blockIdx.x * warps + warp) * slabs * slab_fragments;
#pragma unroll
  for (int j = 0; j < slabs * slab_fragments; ++j) {
    store_fragment(own[j][threadIdx.x % warp_size], acc[j / slab_fragments][j % slab_fragments]);
  }
}

constexpr int adding_threads = 256;

/// The second kernel of split-K through the workspace. Each warp adds up one fragment.
template <typename T>
__global__ void __launch_bounds__(adding_threads, 4)
    add_partials_kernel(const __grid_constant__ Params<T> params) {
  const Plan& plan = params.plan;
  const int fragments = plan.consumer_slabs() * plan.block_n / fragment_cols;
  const int warps = plan.consumers() * ptx::warpgroup_warps;
  const int index = (blockIdx.x * adding_threads + threadIdx.x) / warp_size;
  const int block = index / fragments / warps;
  const int warp = index / fragments % warps;
  const int blocks = params.scheduler.count() << params.log2_cluster;  // Those of one split.
  if (block >= blocks) return;
  const Work work(params, block);
  Corner corner = work.corner(params, work.first_tile);
  corner.row += warp / ptx::warpgroup_warps * plan.consumer_slabs() * slab_rows;
  const auto* first = reinterpret_cast<const FragmentPartials*>(params.workspace) + index;
  const FragmentWriter<T> writer(params, corner, warp);
  ptx::griddepcontrol_wait_and_launch_dependents();
  const Vector<float> sum = sum_vectors((*first)[threadIdx.x % warp_size].element,
                                        blocks * plan.block_m * plan.block_n, plan.splits);
  writer.write(index % fragments, sum);
}

/// In a cluster, each 16×16 square of a warp's accumulator has one owner, which adds it up and
/// stores it. The squares are dealt out to the splits in turn, and each warp starts one further on,
/// so that even a narrow tile keeps every block busy. This returns the first square that `split`
/// owns.
__device__ inline int first_owned_square(int split, int splits, int warp) {
  return (split - warp) & (splits - 1);
}

/// One split's partials of a square. A slab's last square may have only its first fragment.
using SquarePartials = FragmentPartials[2];

/// Tells this warp's barrier how many bytes of partials are on their way. One lane calls this.
template <int slabs, int block_n>
__device__ void expect_partials(ptx::Barrier& arrived, int split, int splits, int warp) {
  constexpr int slab_squares = ceil_div(block_n, square_side);
  int cols = 0;
#pragma unroll 1
  for (int s = first_owned_square(split, splits, warp); s < slabs * slab_squares; s += splits) {
    cols += min(square_side, block_n - s % slab_squares * square_side);
  }
  ptx::mbarrier_init(arrived, 1);
  ptx::mbarrier_arrive_expect_tx(arrived,
                                 cols / fragment_cols * (splits - 1) * sizeof(FragmentPartials));
  ptx::fence_mbarrier_init();
}

/// Sends each square of this warp's accumulator to its owner. An owner has a slot for every split
/// of each of its squares, and those of square `s` start at `s` rounded down to a multiple of
/// `splits`.
template <int slabs, int block_n>
__device__ void send_squares(const Accumulator<slabs, block_n>& acc, SquarePartials* slots,
                             ptx::Barrier& arrived, const Plan& plan, int split, int warp) {
  constexpr int slab_fragments = block_n / fragment_cols;
  constexpr int slab_squares = ceil_div(block_n, square_side);
  const int tiles = plan.cluster_m * plan.cluster_n;
#pragma unroll
  for (int j = 0; j < slabs * slab_fragments; ++j) {
    const int slab = j / slab_fragments;
    const int s = slab * slab_squares + j % slab_fragments / 2;
    const int owner = (s + warp) & (plan.splits - 1);
    const int rank = owner * tiles + (blockIdx.x & (tiles - 1));
    Vector<float>& slot =
        slots[(s & -plan.splits) + split][j % slab_fragments % 2][threadIdx.x % warp_size];
    if (owner == split) {
      store_fragment(slot, acc[slab][j % slab_fragments]);
    } else {
      ptx::st_async(ptx::mapa(rank, &slot), acc[slab][j % slab_fragments],
                    ptx::mapa(rank, &arrived));
    }
  }
}

/// Adds up a square's partials, two splits at a time, and rounds the sum. The sum then passes
/// through the first slot, so that each lane gets eight neighbours in a row of C. It returns those.
template <typename T>
__device__ Vector<T> sum_square(SquarePartials* slots, int splits, bool swap_ab) {
  const int lane = threadIdx.x % warp_size;
  float sum[2][4] = {};
#pragma unroll 1
  for (int split = 0; split < splits; split += 2) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const Vector<float> part = load_vector(slots[split + i / 2][i % 2][lane].element);
      for (int e = 0; e < 4; ++e) sum[i % 2][e] += part[e];
    }
  }
  std::uint32_t square[4];
  pack_square<T>(square, sum, 0);
  T* row = reinterpret_cast<T*>(&slots[0][0][lane]);
  __syncwarp();
  swap_ab ? ptx::stmatrix_trans(row, square) : ptx::stmatrix(row, square);
  __syncwarp();
  return load_vector(row);
}

/// Adds up a tile among the cluster's splits, and stores it. Each warp waits only for its own
/// squares. `corner` is that of its consumer's part of the tile.
template <int slabs, int block_n, typename T>
__device__ void reduce_in_cluster(const Accumulator<slabs, block_n>& acc, Shared& shared,
                                  const Params<T>& params, int split, Corner corner, int warp) {
  constexpr int slab_squares = ceil_div(block_n, square_side);
  constexpr int squares = slabs * slab_squares;
  const int lane = threadIdx.x % warp_size;
  const int splits = params.plan.splits;
  const bool swap_ab = params.plan.swap_ab;
  auto* slots = reinterpret_cast<SquarePartials*>(shared.storage()) +
                warp * ((squares + splits - 1) & -splits);
  ptx::barrier_cluster_relaxed();  // After this, no warp of the cluster reads a stage.
  send_squares<slabs, block_n>(acc, slots, shared.partials_arrived[warp], params.plan, split, warp);

  const Position own = swap_ab ? square_row_transposed(lane) : square_row(lane);
  corner.row += warp % ptx::warpgroup_warps * fragment_rows;
  ptx::mbarrier_wait_parity(shared.partials_arrived[warp], 0, ptx::Scope::cluster_shared);
#pragma unroll 1
  for (int s = first_owned_square(split, splits, warp); s < squares; s += splits) {
    const Vector<T> sum = sum_square<T>(slots + (s & -splits), splits, swap_ab);
    const int first_col = s % slab_squares * square_side;
    const Corner square{corner.row + s / slab_squares * slab_rows, corner.col + first_col};
    const unsigned row = (swap_ab ? square.col : square.row) + own.row;
    const unsigned col = (swap_ab ? square.row : square.col) + own.col;
    const bool in_tile = first_col + square_row(lane).col < block_n;
    if (in_tile && row < unsigned(params.c.rows) && col < unsigned(params.c.cols)) {
      store_vector(params.c.from(row, col), 0, 0, sum);
    }
  }
}

}  // namespace ladder::tile_scheduling
