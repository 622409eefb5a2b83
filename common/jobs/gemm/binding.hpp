/// @file
/// Turns a typed launcher into the Form that the harness runs.
#pragma once

#include <type_traits>
#include <vector>

#include "common/harness/chapter.hpp"
#include "common/jobs/fp8/job.hpp"
#include "common/jobs/gemm/job.hpp"

namespace ladder {

/// For each type of arguments: its Job, and how to read it out of a Call.
template <typename Args>
struct Binding {
  using T = std::remove_pointer_t<decltype(Args::c.data)>;
  static const Job& job() { return gemm_job(element_type_of<T>); }
  static Args read(const Call& call) {
    return {call.inputs[0].as<const T>(), call.inputs[1].as<const T>(), call.outputs[0].as<T>()};
  }
};

template <>
struct Binding<ScaledGemm<e4m3>> {
  static const Job& job() { return k_major_fp8_job(); }
  static ScaledGemm<e4m3> read(const Call& call) {
    return {call.inputs[0].as<const e4m3>(), call.inputs[1].as<const e4m3>(),
            Scales<const float>::transposed(call.inputs[2].as<const float>()),
            Scales<const float>::plain(call.inputs[3].as<const float>()),
            call.outputs[0].as<bf16>()};
  }
};

template <typename T>
struct Binding<ColumnMajorGemm<T>> {
  static const Job& job() { return column_major_fp8_job(element_type_of<T>, true); }
  static ColumnMajorGemm<T> read(const Call& call) {
    return {call.inputs[0].as<const T>(), call.inputs[1].as<const T>(),
            Scales<const float>::transposed(call.inputs[2].as<const float>()),
            Scales<const float>::transposed(call.inputs[3].as<const float>()),
            call.outputs[0].as<bf16>()};
  }
};

template <int block_rows>
struct Binding<Quantization<block_rows>> {
  static const Job& job() { return quantize_job(block_rows); }
  static Quantization<block_rows> read(const Call& call) {
    const auto scales = call.outputs[1].as<float>();
    return {call.inputs[0].as<const bf16>(), call.outputs[0].as<e4m3>(),
            block_rows == 1 ? Scales<float>::transposed(scales) : Scales<float>::plain(scales)};
  }
};

template <typename Args, typename Launcher>
decltype(Kernel::launch) erase_types(const Launcher& launcher) {
  return [launcher](const Call& call, Context context) {
    context.workspace = call.workspace.data();
    context.workspace_bytes = call.workspace.size();
    return launcher(Binding<Args>::read(call), context);
  };
}

template <typename Args>
Form form(Status (*launcher)(const Args&, const Context&)) {
  return {&Binding<Args>::job(), erase_types<Args>(launcher)};
}

/// The same form, selected by the flag `--mode`, and timed by the benchmark on these suites.
inline Form with_mode(Form plain, std::string mode, std::string help,
                      std::vector<std::string> suites) {
  plain.mode = std::move(mode);
  plain.mode_help = std::move(help);
  plain.bench_suites = std::move(suites);
  return plain;
}

template <typename Args>
Form form(Status (*launcher)(const Args&, const Context&),
          std::vector<Variant<Args>> (*variants)(const Args&)) {
  Form result = form(launcher);
  result.variants = [variants](const Call& call) {
    std::vector<Kernel> kernels;
    for (const Variant<Args>& variant : variants(Binding<Args>::read(call))) {
      kernels.push_back(
          {variant.name, erase_types<Args>(variant.launch), variant.ruled_out, variant.waves});
    }
    return kernels;
  };
  return result;
}

}  // namespace ladder
