/// @file
/// How a grouped product's launcher reads its arguments out of a Call.
#pragma once

#include "common/core/grouped.hpp"
#include "common/harness/binding.hpp"
#include "common/jobs/grouped/job.hpp"

namespace ladder {

template <typename T>
Stack<const T> typed(const ViewStack& stack) {
  return {stack[0].as<const T>(), stack.count, stack.rows_apart() * stack.all.stride};
}

/// These two Bindings' own jobs have no gate, and route uniformly. `grouped_form` makes the others.
template <typename T>
struct Binding<GroupedGemm<T>> {
  static const Job& job() { return grouped_job({.type = element_type_of<T>}); }
  static GroupedGemm<T> read(const Call& call) { return read_gated(Gate::none, call); }
  static GroupedGemm<T> read_gated(Gate gate, const Call& call) {
    const GroupedCall parts(gate, call);
    return {parts.a.as<const T>(), typed<T>(parts.b), parts.ends.as<const int>(), parts.c.as<T>(),
            gate};
  }
};

template <>
struct Binding<GroupedScaledGemm> {
  static const Job& job() { return grouped_job({.type = ElementType::e4m3fn}); }
  static GroupedScaledGemm read(const Call& call) { return read_gated(Gate::none, call); }
  static GroupedScaledGemm read_gated(Gate gate, const Call& call) {
    const GroupedCall parts(gate, call);
    const auto stored = parts.a_scale.as<const float>();
    return {parts.a.as<const e4m3>(),
            typed<e4m3>(parts.b),
            parts.a_scale_transposed() ? Scales<const float>::transposed(stored)
                                       : Scales<const float>::plain(stored),
            typed<float>(parts.b_scale),
            parts.ends.as<const int>(),
            parts.c.as<bf16>(),
            gate};
  }
};

/// The Form of a launcher with this gate and routing. The launcher decides the type.
template <typename Args>
Form grouped_form(Grouping grouping, Status (*launcher)(const Args&, const Context&),
                  std::vector<Variant<Args>> (*variants)(const Args&) = nullptr) {
  grouping.type = Binding<Args>::job().type();
  const auto read = [gate = grouping.gate](const Call& call) {
    return Binding<Args>::read_gated(gate, call);
  };
  return form_for(grouped_job(grouping), read, launcher, variants);
}

}  // namespace ladder
