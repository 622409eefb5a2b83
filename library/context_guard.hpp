/// @file
/// The library leaves a thread in the CUDA context in which it found it.
#pragma once

#include "common/core/driver.hpp"

namespace kernel_ladder {

/// A ContextGuard notes the calling thread's context, or that it has none, and restores that at the
/// end of its scope if it has changed.
class ContextGuard {
 public:
  ContextGuard() : before_(current()) {}
  ~ContextGuard() {
    if (current() != before_) ladder::driver()->set_context(before_);
  }
  ContextGuard(const ContextGuard&) = delete;
  ContextGuard& operator=(const ContextGuard&) = delete;

 private:
  static CUcontext current() {
    CUcontext context = nullptr;
    if (ladder::driver() != nullptr) ladder::driver()->get_context(&context);
    return context;
  }

  CUcontext before_;
};

}  // namespace kernel_ladder
