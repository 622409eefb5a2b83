/// @file
/// The stream, options and workspace that a caller gives to a launcher.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

namespace ladder {

struct Context {
  cudaStream_t stream = nullptr;
  /// Turns on programmatic dependent launch (PDL): a kernel that supports it may start while the
  /// one before it in the stream still runs. It waits for that kernel before it reads or writes an
  /// operand.
  bool pdl = false;
  /// The workspace is scratch memory on the GPU, aligned to 16 bytes, for the launchers that
  /// say they use one. Launches that may run at the same time need one each.
  void* workspace = nullptr;
  std::size_t workspace_bytes = 0;
};

}  // namespace ladder
