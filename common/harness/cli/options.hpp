/// @file
/// The command line that every chapter shares.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/harness/chapter.hpp"

namespace ladder {

constexpr std::uint64_t default_seed = 1;

struct Options {
  const Form* form = nullptr;  ///< The one that `--dtype` chose, or the step's.
  std::vector<Shape> shapes;   ///< Empty only when `--check` asks for the whole sweep.
  std::string variant;
  std::uint64_t seed = default_seed;
  int device = 0;
  bool check = false;
  bool small = false;
  bool once = false;
  bool json = false;
  bool sustained = false;
  bool tune = false;
  bool pdl = false;
  bool study = false;
  bool cpu = false;
  bool needs_gpu = false;  ///< A flag was given that means nothing on the emulator.
  bool counters = false;
  std::string counters_file = {};
  const Step* step = nullptr;  ///< The one that `--step` runs in place of the chapter's kernel.
  bool all_steps = false;

  /// The GPUs that can run what was asked for. A step may need less than its chapter, or more.
  [[nodiscard]] Needs needs(const Chapter& chapter) const {
    if (step == nullptr && !all_steps) return chapter.folder.needs;
    constexpr Needs any_gpu{75};
    const bool portable =
        step != nullptr && step - chapter.steps.data() < chapter.folder.portable_steps;
    return portable ? any_gpu : chapter.folder.steps_need;
  }

  /// What a report calls a kernel that has no variants.
  [[nodiscard]] std::string_view plain_name(const Chapter& chapter) const {
    return step == nullptr ? chapter.folder.name : step->name;
  }
};

/// Returns nothing after printing `--help`. Throws a refusal that names what is wrong.
/// `emulated` implies `--cpu`.
std::optional<Options> parse_options(const Chapter& chapter, int argc, const char* const* argv,
                                     bool emulated = false);

}  // namespace ladder
