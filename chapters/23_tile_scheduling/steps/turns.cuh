/// @file
/// The order of two ping-pong consumers, for steps 4 to 6. CUTLASS calls it an ordered barrier.
#pragma once

#include "mainloop.cuh"

namespace ladder::tile_scheduling::steps {

/// Turns lets two consumers into their mainloops one at a time. Turn `t` is the block's `t`th tile,
/// and belongs to consumer `t % 2`.
class Turns {
 public:
  /// The whole block calls this, and then synchronises.
  __device__ void init() {
    if (threadIdx.x < consumers) ptx::mbarrier_init(finished_[threadIdx.x], ptx::warpgroup_size);
  }

  /// Waits until the other consumer has finished the turn before this one.
  __device__ void wait_for(int turn) {
    const int before = turn - 1;
    if (turn > 0) ptx::mbarrier_wait_parity(finished_[before % consumers], before / consumers % 2);
  }

  /// The whole warpgroup calls this once it has started the last wgmmas of its turn.
  __device__ void finish(int turn) { ptx::mbarrier_arrive(finished_[turn % consumers]); }

 private:
  ptx::Barrier finished_[consumers];  // A consumer's barrier ends a phase with each of its turns.
};

}  // namespace ladder::tile_scheduling::steps
