/// @file
/// A Profile holds the counts of one launch, by line of the source, and puts them into words.
#pragma once

#include <set>

#include "common/emulator/counters/resources.hpp"
#include "common/emulator/machine/launch.hpp"
#include "common/emulator/machine/source_lines.hpp"

namespace ladder::emulator {

struct Profile {
  struct Line {
    SourceLine source;
    Counts counts;
    std::set<std::string> opcodes;
  };

  /// Collects the counts of a launch that has just ended. An instruction of an inlined helper from
  /// another file counts for the line of the kernel's own file that called it.
  explicit Profile(const Launch& ended);

  /// Returns a few lines: the traffic, the registers, and which line is worst and why.
  [[nodiscard]] std::string summary() const;
  /// Returns a heading, a row for each line that touches memory or diverges, and the summary.
  [[nodiscard]] std::string table() const;
  /// Returns one line of JSON.
  [[nodiscard]] std::string json() const;

  const Launch& launch;
  std::string kernel;
  std::vector<Line> lines;
  /// The counts by instruction, whose name has its modifiers, as in `ld.global.f32`.
  std::map<std::string, Counts> opcodes;
  Counts total;
  std::optional<Resources> resources;
  Occupancy occupancy{};  ///< It means nothing without `resources`.
};

}  // namespace ladder::emulator
