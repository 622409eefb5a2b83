/// @file
/// Chapter 23's epilogues for a tile that covers only a part of K. Either way, an element's
/// partials are added in the order of their splits, so every run gives the same bits.
#pragma once

#include "common/core/launch.cuh"
#include "common/ptx/griddepcontrol.cuh"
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

/// Returns how many of a warp's fragments the block of this split owns: every `splits`th.
template <int slabs, int block_n, typename T>
__device__ int owned_fragments(const Params<T>& params, int split) {
  return (slabs * block_n / fragment_cols - split + params.plan.splits - 1) >>
         (params.log2_cluster - params.log2_cluster_tiles);
}

/// Tells this block's barrier how many bytes of partials are on their way. One thread calls this.
template <int slabs, int block_n, typename T>
__device__ void expect_partials(Shared& shared, const Params<T>& params, int split) {
  const int warps = params.plan.consumers() * ptx::warpgroup_warps;
  const int incoming =
      warps * owned_fragments<slabs, block_n>(params, split) * (params.plan.splits - 1);
  ptx::mbarrier_init(shared.partials_arrived, 1);
  ptx::mbarrier_arrive_expect_tx(shared.partials_arrived, incoming * sizeof(FragmentPartials));
  ptx::fence_mbarrier_init();
}

/// Adds up a tile among the cluster's splits, and stores it. Chapter 14 gave each warp's rows one
/// owner. Here each fragment has one, so even a single consumer keeps every warp of every block
/// busy.
template <int slabs, int block_n, typename T>
__device__ void reduce_in_cluster(const Accumulator<slabs, block_n>& acc, Shared& shared,
                                  const Params<T>& params, int split, Corner corner, int warp) {
  constexpr int slab_fragments = block_n / fragment_cols;
  constexpr int fragments = slabs * slab_fragments;
  const int lane = threadIdx.x % warp_size;
  const int splits = params.plan.splits;
  const int tiles = params.plan.cluster_m * params.plan.cluster_n;
  // Each warp has a slot for every split of each fragment that it owns.
  auto* slots = reinterpret_cast<FragmentPartials*>(shared.storage()) +
                warp * owned_fragments<slabs, block_n>(params, 0) * splits;
  ptx::barrier_cluster_relaxed();  // After this, no warp of the cluster reads a stage.
#pragma unroll
  for (int j = 0; j < fragments; ++j) {
    const int owner = j & (splits - 1);
    const int rank = owner * tiles + (blockIdx.x & (tiles - 1));
    Vector<float>& slot = slots[j - owner + split][lane];
    const float (&fragment)[4] = acc[j / slab_fragments][j % slab_fragments];
    if (owner == split) {
      store_fragment(slot, fragment);
    } else {
      ptx::st_async(ptx::mapa(rank, &slot), fragment, ptx::mapa(rank, &shared.partials_arrived));
    }
  }

  const FragmentWriter<T> writer(params, corner, warp);
  ptx::mbarrier_wait_parity(shared.partials_arrived, 0, scope);
#pragma unroll 2
  for (int j = split; j < fragments; j += splits) {
    writer.write(j, sum_vectors<2>(slots[j - split][lane].element, 4 * warp_size, splits));
  }
}

}  // namespace ladder::tile_scheduling
