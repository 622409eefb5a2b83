/// @file
/// Finds the lines of the source that an instruction, or a call on the host, came from.
#pragma once

#include <string>

#include "common/emulator/machine/routine.hpp"

namespace ladder::emulator {

struct SourceLine {
  std::string file;
  int line = 0;

  /// "03_shared_memory/kernel.cu:41"
  [[nodiscard]] std::string name() const;
  /// Returns what the file has on that line, without its indentation, or "" if it cannot be read.
  [[nodiscard]] std::string text() const;
};

/// Returns an instruction's line, and then those that it was inlined into. It leaves out the
/// toolkit's and the system's headers, unless there is nothing else.
std::vector<SourceLine> lines_of(const Instruction& instruction);

/// Says whether an instruction comes straight from one of those headers.
bool is_from_library(const Instruction& instruction);

/// As `lines_of`, for a call stack from `backtrace`. It needs binutils' addr2line, or returns
/// nothing.
std::vector<SourceLine> lines_of(const std::vector<void*>& host_stack);

/// Returns a line of a report for each: "at" the first, and "from" the others.
std::string trace(const std::vector<SourceLine>& lines);

/// Returns that trace for the host's current call. A signal handler gives its own return address.
std::string host_trace(const void* signal_return = nullptr);

}  // namespace ladder::emulator
