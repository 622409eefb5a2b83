/// @file
/// The host's side of `launch()`: a kernel as the CUDA driver knows it.
#pragma once

#include <cuda_runtime_api.h>

#include "common/core/device.hpp"
#include "common/core/grid.hpp"
#include "common/core/status.hpp"

namespace ladder {

/// A Function launches one kernel, for one thread. `<<<>>>` has the runtime look up the driver's
/// handle for the kernel at every launch, which shows beside a product of a few microseconds. This
/// keeps the handle, and looks it up again only when the thread's context has changed.
class Function {
 public:
  /// `kernel` is the address that host code has for a `__global__` function.
  explicit Function(const void* kernel) : kernel_(kernel) {}

  /// Queues the kernel. `arguments` has a pointer to each of its parameters.
  Status launch(const Grid& grid, cudaStream_t stream, void** arguments);

  /// Returns how many of this grid's blocks the GPU can run at once, or 0 if none fits.
  int resident_blocks(const Grid& grid);

 private:
  /// Finds the handle, and opts the kernel in to a large amount of shared memory if the grid needs
  /// that. Both belong to a context.
  Status prepare(const Grid& grid);

  const void* kernel_;
  const Device* device_ = nullptr;  // The context that the next two members are true of.
  cudaFunction_t handle_ = nullptr;
  bool opted_in_ = false;
};

}  // namespace ladder
