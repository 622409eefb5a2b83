/// @file
/// How a quantiser's launcher reads its arguments out of a Call.
#pragma once

#include "common/core/fp8.hpp"
#include "common/harness/binding.hpp"
#include "common/jobs/quantize/job.hpp"

namespace ladder {

template <int block_rows>
struct Binding<Quantization<block_rows>> {
  static const Job& job() { return quantize_job(block_rows); }
  static Quantization<block_rows> read(const Call& call) {
    const auto scales = call.outputs[1].as<float>();
    return {call.inputs[0].as<const bf16>(), call.outputs[0].as<e4m3>(),
            block_rows == 1 ? Scales<float>::transposed(scales) : Scales<float>::plain(scales)};
  }
};

}  // namespace ladder
