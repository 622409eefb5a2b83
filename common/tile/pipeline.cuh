/// @file
/// The barriers through which a producer and its consumers hand stages to each other (chapter 12).
#pragma once

#include "common/core/integer.hpp"
#include "common/ptx/mbarrier.cuh"
#include "common/ptx/warpgroup.cuh"
#include "common/tile/pipeline_state.hpp"

namespace ladder {

/// A Pipeline is a `full` and an `empty` mbarrier for each stage. It lives in shared memory, beside
/// the stages that it guards. Its waits need the cluster's scope if blocks share stages (chapter
/// 13).
template <int stages>
struct Pipeline {
  ptx::Barrier full[stages];   ///< A phase ends when the stage's bytes have landed.
  ptx::Barrier empty[stages];  ///< A phase ends when every reader is done with the stage.

  /// Initialises the barriers, so that a stage takes `empty_arrivals` releases to empty and
  /// `full_arrivals` arrivals to fill. Two warps share the work, because its time shows in a short
  /// kernel. The whole block calls this, and then synchronises with all who will use the pipeline.
  __device__ void init(int empty_arrivals, int full_arrivals = 1) {
    const int warp = ptx::warp_index();
    if (warp == 0 && ptx::elect_sync()) {
      for (ptx::Barrier& barrier : full) ptx::mbarrier_init(barrier, full_arrivals);
    }
    if (warp == 1 && ptx::elect_sync()) {
      for (ptx::Barrier& barrier : empty) ptx::mbarrier_init(barrier, empty_arrivals);
    }
    ptx::fence_mbarrier_init();
  }

  /// Waits until the consumers have released the stage from its previous phase. The first use of
  /// each stage does not wait.
  __device__ void producer_wait(PipelineState state, ptx::Scope scope = ptx::Scope::cta) {
    ptx::mbarrier_wait_parity(empty[state.stage], state.phase ^ 1, scope);
  }

  /// Waits until the stage is empty, and tells its `full` barrier to expect `bytes`. Returns that
  /// barrier, for the producer's TMA loads to report to.
  __device__ ptx::Barrier& producer_acquire(PipelineState state, int bytes,
                                            ptx::Scope scope = ptx::Scope::cta) {
    producer_wait(state, scope);
    ptx::mbarrier_arrive_expect_tx(full[state.stage], bytes);
    return full[state.stage];
  }

  /// Makes the producer wait until every stage has been released for the last time. A block must
  /// not exit while another block's arrival is still on its way to it.
  __device__ void producer_tail(PipelineState state) {
    for (int i = 0; i < stages; ++i, state.advance(stages)) {
      producer_wait(state, ptx::Scope::cluster);
    }
  }

  /// Makes a consumer wait until the stage is full.
  __device__ void consumer_wait(PipelineState state, ptx::Scope scope = ptx::Scope::cta) {
    ptx::mbarrier_wait_parity(full[state.stage], state.phase, scope);
  }

  /// Releases the stage to the producer. Each consumer warp calls this once its wgmmas have read
  /// the stage, and counts as one arrival.
  __device__ void consumer_release(PipelineState state) {
    if (threadIdx.x % warp_size == 0) ptx::mbarrier_arrive(empty[state.stage]);
  }

  /// Releases the stage to the producers of all `blocks` blocks of the cluster.
  __device__ void consumer_release_cluster(PipelineState state, int blocks) {
    const int lane = static_cast<int>(threadIdx.x) % warp_size;
    if (lane < blocks) ptx::mbarrier_arrive_cluster(lane, empty[state.stage]);
  }
};

}  // namespace ladder
