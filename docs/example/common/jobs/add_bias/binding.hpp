/// @file
/// How a launcher that adds a bias reads its arguments out of a Call.
#pragma once

#include "common/harness/binding.hpp"
#include "common/jobs/add_bias/arguments.hpp"

namespace ladder {

const Job& add_bias_job();

template <>
struct Binding<AddBias> {
  static const Job& job() { return add_bias_job(); }
  static AddBias read(const Call& call) {
    return {call.inputs[0].as<const float>(), call.inputs[1].as<const float>(),
            call.outputs[0].as<float>()};
  }
};

}  // namespace ladder
