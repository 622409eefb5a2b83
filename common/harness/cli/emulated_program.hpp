/// @file
/// How a chapter's program hands its command line to NAME.cpu, which runs on the emulator.
#pragma once

#include <string>

#include "common/harness/chapter.hpp"

namespace ladder {

/// The chapter's program with the same kernels compiled for the CPU: its own path plus ".cpu".
/// Empty if it is missing, or if this build makes none: such a file would hold older kernels.
std::string emulated_program(const Folder& folder);

/// Replaces this process with that program, given the same arguments.
[[noreturn]] void switch_to_emulator(const Folder& folder, char** argv);

}  // namespace ladder
