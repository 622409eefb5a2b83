/// @file
/// The barriers through which a producer and its consumers hand stages to each other (chapter 12).
#pragma once

#include "common/core/integer.hpp"
#include "common/ptx/mbarrier.cuh"
#include "common/ptx/warpgroup.cuh"
#include "common/tile/ring_slot.hpp"

namespace ladder {

/// Lives in shared memory, beside the stages that it guards.
template <int stages>
struct StageRing {
  ptx::Barrier full[stages];   ///< A phase ends when the stage's bytes have landed.
  ptx::Barrier empty[stages];  ///< A phase ends when every reader is done with the stage.

  /// Threads of two warps share the work, which a short kernel notices. The whole block calls this,
  /// and then synchronises with everyone who will use the ring. A stage takes `releases` releases
  /// to empty, and `fillers` arrivals to fill.
  __device__ void init(int releases, int fillers = 1) {
    const int warp = ptx::warp_index();
    if (warp == 0 && ptx::elect_sync()) {
#pragma unroll
      for (int i = 0; i < stages; ++i) ptx::mbarrier_init(full[i], fillers);
    }
    if (warp == 1 && ptx::elect_sync()) {
#pragma unroll
      for (int i = 0; i < stages; ++i) ptx::mbarrier_init(empty[i], releases);
    }
    ptx::fence_mbarrier_init();
  }

  /// Producer: waits until the last lap's readers have left the stage. The first lap does not wait.
  __device__ void wait_until_free(RingSlot slot) {
    ptx::mbarrier_wait_parity(empty[slot.stage], slot.parity ^ 1);
  }

  /// Producer: takes a stage, announces `bytes`, and returns the barrier for the copies to report
  /// to.
  __device__ ptx::Barrier& acquire(RingSlot slot, int bytes) {
    wait_until_free(slot);
    ptx::mbarrier_arrive_expect_tx(full[slot.stage], bytes);
    return full[slot.stage];
  }

  /// Producer: waits until every stage has been released for the last time.
  __device__ void drain(RingSlot slot) {
    for (int i = 0; i < stages; ++i, slot.advance(stages)) wait_until_free(slot);
  }

  /// Consumer: waits until the stage is full.
  __device__ void wait(RingSlot slot) { ptx::mbarrier_wait_parity(full[slot.stage], slot.parity); }

  /// Consumer: each warp says that its wgmmas have read the stage.
  __device__ void release(RingSlot slot) {
    if (threadIdx.x % warp_size == 0) ptx::mbarrier_arrive(empty[slot.stage]);
  }

  /// As `release`, to the producers of all `blocks` blocks of the cluster.
  __device__ void release_to_cluster(RingSlot slot, int blocks) {
    const int lane = static_cast<int>(threadIdx.x) % warp_size;
    if (lane < blocks) ptx::mbarrier_arrive_cluster(lane, empty[slot.stage]);
  }
};

}  // namespace ladder
