/// @file
/// How a GEMM's launcher reads its arguments out of a Call.
#pragma once

#include "common/core/gemm.hpp"
#include "common/harness/binding.hpp"
#include "common/jobs/gemm/job.hpp"

namespace ladder {

template <>
struct Binding<Gemm> {
  static const Job& job() { return gemm_job(ElementType::fp32); }
  static Gemm read(const Call& call) {
    return {call.inputs[0].as<const float>(), call.inputs[1].as<const float>(),
            call.outputs[0].as<float>()};
  }
};

template <typename T>
struct Binding<GemmNT<T>> {
  static_assert(usual_b_layout(element_type_of<T>) == BLayout::n_by_k,
                "the job stores an fp32 B as K×N: take a Gemm");
  static const Job& job() { return gemm_job(element_type_of<T>); }
  static GemmNT<T> read(const Call& call) {
    return {call.inputs[0].as<const T>(), call.inputs[1].as<const T>(), call.outputs[0].as<T>()};
  }
};

template <typename T>
struct Binding<GemmNN<T>> {
  static const Job& job() { return gemm_job(element_type_of<T>, BLayout::k_by_n); }
  static GemmNN<T> read(const Call& call) {
    return {call.inputs[0].as<const T>(), call.inputs[1].as<const T>(), call.outputs[0].as<T>()};
  }
};

/// The form of a launcher that takes a GemmNN, selected by `--kn`.
inline Form kn_form(Form plain) {
  return with_mode(std::move(plain), "kn", "Store B as KxN, in place of NxK", {});
}

}  // namespace ladder
