/// @file
/// Turns a chapter's typed launcher into the Form that the engine runs.
#pragma once

#include <string>
#include <vector>

#include "common/harness/chapter.hpp"

namespace ladder {

/// Ties a launcher's type of arguments to the engine. Each folder of common/jobs specialises it in
/// its binding.hpp, with two functions: `job()` gives the Job that checks such a launcher, and
/// `read(call)` makes its arguments from a Call.
template <typename Args>
struct Binding {
  static_assert(sizeof(Args) == 0,
                "these arguments have no Binding: include common/jobs/<operation>/binding.hpp");
};

/// The launcher, taking a Call in place of the arguments that `read` makes of one. It is lent the
/// Call's workspace.
template <typename Read, typename Launcher>
decltype(Kernel::launch) erase_types(const Read& read, const Launcher& launcher) {
  return [read, launcher](const Call& call, Context context) {
    context.workspace = call.workspace.data();
    context.workspace_bytes = call.workspace.size();
    return launcher(read(call), context);
  };
}

/// The same, for arguments that their Binding reads.
template <typename Args, typename Launcher>
decltype(Kernel::launch) erase_types(const Launcher& launcher) {
  return erase_types(&Binding<Args>::read, launcher);
}

/// The Form of a launcher for this job, where one type of arguments serves several jobs.
/// `variants` may be null.
template <typename Args, typename Read>
Form form_for(const Job& job, const Read& read, Status (*launcher)(const Args&, const Context&),
              std::vector<Variant<Args>> (*variants)(const Args&)) {
  Form result{&job, erase_types(read, launcher)};
  if (variants == nullptr) return result;
  result.variants = [read, variants](const Call& call) {
    std::vector<Kernel> kernels;
    for (const Variant<Args>& variant : variants(read(call))) {
      kernels.push_back(
          {variant.name, erase_types(read, variant.launch), variant.ruled_out, variant.waves});
    }
    return kernels;
  };
  return result;
}

/// The Form of a launcher that has one kernel.
template <typename Args>
Form form(Status (*launcher)(const Args&, const Context&)) {
  return {&Binding<Args>::job(), erase_types<Args>(launcher)};
}

/// The Step that adds the idea called `name`.
template <typename Args>
Step step(std::string name, Status (*launcher)(const Args&, const Context&)) {
  return {std::move(name), form(launcher)};
}

/// The same form, selected by the flag `--mode`, and timed by the benchmark on these suites.
inline Form with_mode(Form plain, std::string mode, std::string help,
                      std::vector<std::string> suites) {
  plain.mode = std::move(mode);
  plain.mode_help = std::move(help);
  plain.bench_suites = std::move(suites);
  return plain;
}

/// The Form of a launcher that has variants to tune among.
template <typename Args>
Form form(Status (*launcher)(const Args&, const Context&),
          std::vector<Variant<Args>> (*variants)(const Args&)) {
  return form_for(Binding<Args>::job(), &Binding<Args>::read, launcher, variants);
}

}  // namespace ladder
