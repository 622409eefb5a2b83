/// @file
/// How a launcher that copies a matrix reads its arguments out of a Call.
#pragma once

#include "common/core/copy.hpp"
#include "common/harness/binding.hpp"

namespace ladder {

/// The copy of an fp16 matrix, on which chapter 11 teaches TMA.
const Job& copy_job();

template <>
struct Binding<Copy> {
  static const Job& job() { return copy_job(); }
  static Copy read(const Call& call) {
    return {call.inputs[0].as<const fp16>(), call.outputs[0].as<fp16>()};
  }
};

}  // namespace ladder
