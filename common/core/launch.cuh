/// @file
/// The one way to start a kernel, and the one way for a kernel to reach its shared memory.
#pragma once

#include <cuda_runtime.h>

#include <array>
#include <type_traits>

#include "common/core/context.hpp"
#include "common/core/device.hpp"
#include "common/core/function.hpp"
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

template <auto kernel>
Function& function_of() {
  thread_local Function function(reinterpret_cast<const void*>(kernel));
  return function;
}

/// The driver copies each argument's bytes, so a call of this converts them to the kernel's types.
template <typename... Parameters>
Status launch_with(void (* /*kernel*/)(Parameters...), Function& function, const Grid& grid,
                   cudaStream_t stream, const std::type_identity_t<Parameters>&... args) {
  std::array<void*, sizeof...(args)> pointers{
      static_cast<void*>(const_cast<Parameters*>(&args))...};
  return function.launch(grid, stream, pointers.data());
}

}  // namespace detail

/// Queues `kernel(args...)` on the caller's stream, as `kernel<<<...>>>(args...)` would.
template <auto kernel, typename... Args>
Status launch(const Grid& grid, const Context& context, const Args&... args) {
  return detail::launch_with(kernel, detail::function_of<kernel>(), grid, context.stream, args...);
}

/// Returns how many of this grid's blocks the GPU can run at once (one wave), or 0 if none fits.
/// This asks the driver: keep the answer rather than asking at every launch.
template <auto kernel>
int resident_blocks(const Grid& grid) {
  return detail::function_of<kernel>().resident_blocks(grid);
}

}  // namespace ladder
