/// @file
/// What several tests share.
#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <string>

#include "common/harness/errors.hpp"
#include "common/jobs/gemm/binding.hpp"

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

/// A host "kernel" with fp32 accumulation, for a test to spoil.
inline Status host_gemm(const Call& call, const Context& /*context*/ = {}) {
  const View& a = call.inputs[0];
  const View& b = call.inputs[1];
  const View& c = call.outputs[0];
  for (std::int64_t i = 0; i < c.count(); ++i) {
    const auto [row, col] = c.position(i);
    float sum = 0;
    for (int k = 0; k < a.cols; ++k) {
      sum += a.get({row, k}) * b.get(b_is_transposed(b.type) ? Position{col, k} : Position{k, col});
    }
    c.set({row, col}, sum);
  }
  return {};
}

}  // namespace ladder
