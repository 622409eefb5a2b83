/// @file
/// The one way to start a kernel, and the one way for a kernel to reach its shared memory.
#pragma once

#include <cuda_runtime.h>

#include <array>
#include <cstdint>
#include <limits>

#include "common/core/context.hpp"
#include "common/core/device.hpp"
#include "common/core/grid.hpp"
#include "common/core/status.hpp"

namespace ladder {

/// Returns the block's dynamic shared memory, seen as a `T`. Ask for `sizeof(T)` bytes in the Grid.
template <typename T>
__device__ T& shared_memory() {
  // A 128-byte swizzle pattern repeats every 1024 bytes, and must start at such a boundary.
  extern __shared__ __align__(1024) unsigned char shared_bytes[];
  return *reinterpret_cast<T*>(shared_bytes);
}

namespace detail {

/// A LaunchConfig translates a Grid into the CUDA runtime's `cudaLaunchConfig_t`.
class LaunchConfig {
 public:
  LaunchConfig(const Grid& grid, cudaStream_t stream) {
    config_.gridDim = dim3(static_cast<unsigned>(grid.blocks));
    config_.blockDim = dim3(grid.threads);
    config_.dynamicSmemBytes = grid.shared_bytes;
    config_.stream = stream;
    config_.attrs = attributes_.data();
    if (grid.cluster > 1) {
      add(cudaLaunchAttributeClusterDimension).clusterDim = {unsigned(grid.cluster), 1, 1};
    }
    if (grid.dependent) {
      add(cudaLaunchAttributeProgrammaticStreamSerialization)
          .programmaticStreamSerializationAllowed = 1;
    }
  }
  LaunchConfig(const LaunchConfig&) = delete;
  LaunchConfig& operator=(const LaunchConfig&) = delete;

  [[nodiscard]] const cudaLaunchConfig_t* get() const { return &config_; }

 private:
  cudaLaunchAttributeValue& add(cudaLaunchAttributeID id) {
    attributes_[config_.numAttrs].id = id;
    return attributes_[config_.numAttrs++].val;
  }

  cudaLaunchConfig_t config_{};
  std::array<cudaLaunchAttribute, 2> attributes_{};
};

/// Opts the kernel in to a large amount of shared memory, if `bytes` needs that. The setting
/// belongs to a context, so each thread remembers the last one in which it made it.
template <auto kernel>
Status allow_shared_memory(std::size_t bytes) {
  if (bytes <= shared_bytes_without_opt_in) return {};
  const Device& device = current_device();
  if (bytes > static_cast<std::size_t>(device.max_shared_bytes)) {
    return Status::unsupported("the kernel needs more shared memory than this GPU has");
  }
  thread_local const Device* opted_in = nullptr;
  if (opted_in == &device) return {};
  const Status status = Status::of(cudaFuncSetAttribute(
      kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, device.max_shared_bytes));
  if (status.ok()) opted_in = &device;
  return status;
}

}  // namespace detail

/// Queues `kernel(args...)` on the caller's stream.
template <auto kernel, typename... Args>
Status launch(const Grid& grid, const Context& context, const Args&... args) {
  if (grid.blocks > std::numeric_limits<int>::max()) {
    return Status::refused("the problem needs more than 2^31-1 blocks");
  }
  if (const Status status = detail::allow_shared_memory<kernel>(grid.shared_bytes); !status.ok()) {
    return status;
  }
  const detail::LaunchConfig config(grid, context.stream);
  return Status::of(cudaLaunchKernelEx(config.get(), kernel, args...));
}

/// Returns how many of this grid's blocks the GPU can run at once (one wave), or 0 if none fits.
/// This asks the driver: keep the answer rather than asking at every launch.
template <auto kernel>
int resident_blocks(Grid grid) {
  if (!detail::allow_shared_memory<kernel>(grid.shared_bytes).ok()) return 0;
  int count = 0;
  if (grid.cluster == 1) {
    const cudaError_t error = cudaOccupancyMaxActiveBlocksPerMultiprocessor(
        &count, kernel, grid.threads, grid.shared_bytes);
    return error == cudaSuccess ? count * current_device().sm_count : 0;
  }
  grid.blocks = grid.cluster;
  const detail::LaunchConfig config(grid, nullptr);
  const cudaError_t error = cudaOccupancyMaxActiveClusters(&count, kernel, config.get());
  return error == cudaSuccess ? count * grid.cluster : 0;
}

}  // namespace ladder
