/// @file
/// `griddepcontrol` (sm_90): the two instructions of programmatic dependent launch (PDL). Both do
/// nothing if neither this kernel nor the next was launched with PDL, and on older GPUs.
#pragma once

#include <cuda_runtime.h>

#include <initializer_list>

namespace ladder::ptx {

/// `griddepcontrol.launch_dependents` lets the next kernel in the stream start, once every block of
/// this one has issued it or exited.
__device__ inline void griddepcontrol_launch_dependents() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/// `griddepcontrol.wait` waits until the kernel before this one has finished and its writes are
/// visible.
__device__ inline void griddepcontrol_wait() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/// Waits for the kernel before this one, and only then lets the next one start. In the other order,
/// the next kernel could run beside the one before this, and read its output too early. Each thread
/// that touches an operand calls this first.
__device__ inline void griddepcontrol_wait_and_launch_dependents() {
  griddepcontrol_wait();
  griddepcontrol_launch_dependents();
}

/// Returns, on the host, whether the including file's kernels contain `griddepcontrol.wait` when
/// they run on a GPU of this architecture. Code that was compiled only for an older GPU still runs
/// on a newer one, but without the instruction, and so must not be launched with PDL.
[[maybe_unused]] static bool has_griddepcontrol([[maybe_unused]] int architecture) {
#ifdef __CUDA_ARCH_LIST__
  for (const int compiled : {__CUDA_ARCH_LIST__}) {
    if (compiled >= 900 && compiled <= 10 * architecture) return true;
  }
#endif
  return false;
}

}  // namespace ladder::ptx
