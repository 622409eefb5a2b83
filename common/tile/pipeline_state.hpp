/// @file
/// A place in a ring of stages (chapter 11).
#pragma once

#include <cuda_runtime_api.h>

namespace ladder {

struct PipelineState {
  int stage = 0;
  int phase = 0;  ///< Of the lap: which phase of the stage's barriers this visit belongs to.

  __host__ __device__ void advance(int stages) {
    if (++stage == stages) {
      stage = 0;
      phase ^= 1;
    }
  }
};

}  // namespace ladder
