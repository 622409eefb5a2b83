/// @file
/// Lends a call's operands to the emulator. Only programs that link the emulator include this.
#pragma once

#include "common/emulator/emulator.hpp"
#include "common/harness/errors.hpp"
#include "common/harness/job.hpp"

namespace ladder {

/// What a report calls a part of an input: "B", or "B's readable rows from 128".
inline std::string name_of_part(std::string_view name, const View& whole, const View& part) {
  if (part.count() == whole.count()) return std::string(name);
  const auto bytes = static_cast<std::byte*>(part.data) - static_cast<std::byte*>(whole.data);
  const std::int64_t row = bytes / size_of(whole.type) / whole.stride;
  return std::string(name) + "'s readable rows from " + std::to_string(row);
}

/// Returns the call's outputs, what the job lets a kernel read of its inputs, and its workspace.
inline std::vector<emulator::LentMatrix> lent_matrices(const Job& job, const Call& call) {
  std::vector<emulator::LentMatrix> matrices;
  const auto add = [&](std::string name, const View& view, bool writable) {
    matrices.push_back({std::move(name), reinterpret_cast<std::uintptr_t>(view.data), view.rows,
                        view.cols, view.stride, size_of(view.type), writable,
                        job.shape_pattern() == "N"});
  };
  const std::vector<OperandSpec> outputs = job.outputs(job.default_shape());
  for (std::size_t i = 0; i < call.outputs.size(); ++i) {
    add(std::string(outputs[i].name), call.outputs[i], true);
  }
  const std::vector<OperandSpec> inputs = job.inputs(job.default_shape());
  for (std::size_t i = 0; i < call.inputs.size(); ++i) {
    for (const View& part : job.readable(call, i)) {
      add(name_of_part(inputs[i].name, call.inputs[i], part), part, false);
    }
  }
  if (const std::int64_t bytes = std::ssize(call.workspace); bytes > 0) {
    matrices.push_back({"the workspace", reinterpret_cast<std::uintptr_t>(call.workspace.data()), 1,
                        bytes, bytes, 1, true, true});
  }
  return matrices;
}

/// The same launcher, whose kernels may touch those matrices and nothing else.
inline decltype(Kernel::launch) confined(const Job& job, decltype(Kernel::launch) launch) {
  return [&job, launch = std::move(launch)](const Call& call, const Context& context) {
    emulator::lend(lent_matrices(job, call));
    try {
      const Status status = launch(call, context);
      cudaDeviceSynchronize();  // This prints what the kernels gave to printf.
      return status;
    } catch (const emulator::Fault& fault) {
      throw Error(Exit::wrong, fault.what());
    } catch (const emulator::Lack& lack) {
      throw Error(Exit::unsupported, lack.what());
    }
  };
}

}  // namespace ladder
