/// @file
/// How the launcher of a norm and a product reads its arguments out of a Call.
#pragma once

#include "common/jobs/norm/binding.hpp"
#include "common/jobs/norm_gemm/job.hpp"

namespace ladder {

/// This Binding has no `job()`: the baseline needs a chapter's kernels, so chapter 21 makes the
/// Job.
template <>
struct Binding<NormGemm> {
  static NormGemm read(const Call& call) {
    return {Binding<AddNormQuantize>::read(norm_of(call)), call.inputs[3].as<const e4m3>(),
            Scales<const float>::plain(call.inputs[4].as<const float>()),
            call.outputs[0].as<bf16>()};
  }
};

}  // namespace ladder
