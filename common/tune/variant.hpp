/// @file
/// Variants: the several ways to run one call, among which the autotuner chooses.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "common/core/context.hpp"
#include "common/core/status.hpp"

namespace ladder {

/// Waves says how a launch's blocks fit on the GPU. The launch takes `blocks / resident_blocks`
/// waves.
struct Waves {
  std::int64_t blocks;
  int resident_blocks;  ///< The most blocks that the GPU runs at once.

  [[nodiscard]] std::string text() const {
    return std::to_string(blocks) + " blocks, room for " + std::to_string(resident_blocks) +
           " at once";
  }
};

/// A Variant is one configuration of a kernel, with the function that launches it.
template <typename Args>
struct Variant {
  /// The name spells out every parameter. The tuning cache stores it, never an index into a list.
  std::string name;
  std::function<Status(const Args&, const Context&)> launch;
  std::string ruled_out = {};       ///< Why this GPU cannot run it, or "" if it can.
  std::optional<Waves> waves = {};  ///< A ranking shows this beside the time, if it is given.
};

/// Makes a variant of each of a chapter's plans. `name_of(plan)` and `run(plan, args, context)` are
/// found in the plan's own namespace.
template <typename Args, typename Plan>
std::vector<Variant<Args>> variants_of(const std::vector<Plan>& plans) {
  std::vector<Variant<Args>> variants;
  variants.reserve(plans.size());
  for (const Plan& plan : plans) {
    variants.push_back({name_of(plan), [plan](const Args& args, const Context& context) {
                          return run(plan, args, context);
                        }});
  }
  return variants;
}

}  // namespace ladder
