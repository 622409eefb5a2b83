/// @file
/// `griddepcontrol` (sm_90): the two halves of programmatic dependent launch. In a kernel that
/// was launched the ordinary way, and is followed by another such, both do nothing, as
/// they do on older GPUs.
#pragma once

#include <cuda_runtime.h>

#include <initializer_list>

namespace ladder::ptx {

/// Once every block has said this or exited, the next kernel in the stream may start.
__device__ inline void griddepcontrol_launch_dependents() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/// Waits until the kernel before this one has finished and its writes can be seen.
__device__ inline void griddepcontrol_wait() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/// Whether this file's kernels do wait on that GPU. Code that was compiled for an older one still
/// runs there, but without the instruction, and must not be launched early.
[[maybe_unused]] static bool has_griddepcontrol([[maybe_unused]] int architecture) {
#ifdef __CUDA_ARCH_LIST__
  for (const int compiled : {__CUDA_ARCH_LIST__}) {
    if (compiled >= 900 && compiled <= 10 * architecture) return true;
  }
#endif
  return false;
}

}  // namespace ladder::ptx
