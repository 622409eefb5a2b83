/// @file
/// Lends a call's operands to the emulator. Only programs that link the emulator include this.
#pragma once

#include "common/emulator/emulator.hpp"
#include "common/harness/errors.hpp"
#include "common/harness/job.hpp"

namespace ladder {

/// The same launcher, whose kernels may touch the call's operands and nothing else.
inline decltype(Kernel::launch) confined(const Job& job, decltype(Kernel::launch) launch) {
  return [&job, launch = std::move(launch)](const Call& call, const Context& context) {
    std::vector<emulator::LentMatrix> matrices;
    const auto add = [&](const auto& specs, const std::vector<View>& views, bool writable) {
      for (std::size_t i = 0; i < views.size(); ++i) {
        const View& view = views[i];
        matrices.push_back({std::string(specs[i].name), reinterpret_cast<std::uintptr_t>(view.data),
                            view.rows, view.cols, view.stride, size_of(view.type), writable,
                            job.shape_pattern() == "N"});
      }
    };
    add(job.outputs(job.default_shape()), call.outputs, true);
    add(job.inputs(job.default_shape()), call.inputs, false);
    if (const std::int64_t bytes = std::ssize(call.workspace); bytes > 0) {
      matrices.push_back({"the workspace", reinterpret_cast<std::uintptr_t>(call.workspace.data()),
                          1, bytes, bytes, 1, true, true});
    }
    emulator::lend(matrices);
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
