/// @file
/// What several tests share.
#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <string>

#include "common/harness/errors.hpp"
#include "common/jobs/gemm/binding.hpp"
#include "host_gemm.hpp"

namespace ladder {

/// The message of the refusal that `action` throws, or what it did instead.
inline std::string refusal_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.exit() == Exit::refused ? error.what() : "another kind of error";
  }
  return "no error";
}

constexpr Tiling test_tiling{16, 16, 8, 2};

/// A chapter with one launcher.
inline Chapter chapter_with(ElementType type, decltype(Kernel::launch) launch) {
  return {{"99_test", {75}, "hash"}, test_tiling, {{&gemm_job(type), std::move(launch)}}};
}

}  // namespace ladder
