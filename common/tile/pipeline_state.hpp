/// @file
/// A thread's position in a pipeline, which is a circular buffer of stages (chapter 11).
#pragma once

#include <cuda_runtime_api.h>

namespace ladder {

struct PipelineState {
  int stage = 0;
  int phase = 0;  ///< The parity, 0 or 1, of the barriers' phase for this use of the stage.

  /// Moves on to the next stage. After the last it returns to stage 0, and flips the phase.
  __host__ __device__ void advance(int stages) {
    if (++stage == stages) {
      stage = 0;
      phase ^= 1;
    }
  }
};

}  // namespace ladder
