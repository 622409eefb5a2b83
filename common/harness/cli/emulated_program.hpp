/// @file
/// How a chapter's program hands its command line to NAME.cpu, which runs on the emulator.
#pragma once

#include <string>

namespace ladder {

/// The chapter's program with the same kernels compiled for the CPU: its own path plus ".cpu".
/// Empty if it was not built.
std::string emulated_program();

/// Replaces this process with that program, given the same arguments.
[[noreturn]] void switch_to_emulator(char** argv);

}  // namespace ladder
