/// @file
/// How the norms' launchers read their arguments out of a Call.
#pragma once

#include "common/core/norm.hpp"
#include "common/harness/binding.hpp"
#include "common/jobs/norm/job.hpp"

namespace ladder {

template <typename T>
struct Binding<AddNorm<T>> {
  static const Job& job() { return norm_job(element_type_of<T>, NormOutput::plain); }
  static AddNorm<T> read(const Call& call) {
    return {call.inputs[0].as<const T>(),
            call.inputs[1].as<const T>(),
            call.inputs[2].as<const T>(),
            call.outputs[0].as<T>(),
            call.outputs.size() > 1 ? call.outputs[1].as<T>() : Matrix<T>{},
            norm_epsilon};
  }
};

template <>
struct Binding<AddNormQuantize> {
  static const Job& job() { return norm_job(ElementType::bf16, NormOutput::fp8); }
  static AddNormQuantize read(const Call& call) {
    return {call.inputs[0].as<const bf16>(),
            call.inputs[1].as<const bf16>(),
            call.inputs[2].as<const bf16>(),
            call.outputs[0].as<e4m3>(),
            Scales<float>::transposed(call.outputs[2].as<float>()),
            call.outputs[1].as<bf16>(),
            norm_epsilon};
  }
};

/// These forms of a norm, and then each again under `--serving`, where it writes the new residual.
inline std::vector<Form> with_serving_forms(std::vector<Form> forms, bool rounds_sum = false) {
  const std::size_t count = forms.size();
  for (std::size_t i = 0; i < count; ++i) {
    const ElementType type = forms[i].job->type();
    forms[i].job = &norm_job(type, NormOutput::plain, rounds_sum);
    forms.push_back(with_mode(forms[i], "serving", "Write the new residual too", {}));
    forms.back().job = &norm_job(type, NormOutput::serving, rounds_sum);
  }
  return forms;
}

}  // namespace ladder
