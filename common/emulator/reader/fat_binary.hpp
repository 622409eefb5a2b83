/// @file
/// Finds the PTX in a fat binary, the container in which nvcc puts a file's device code.
#pragma once

#include <string_view>

namespace ladder::emulator {

/// Returns the PTX for the newest architecture up to the emulator's own, or else for the oldest.
/// `wrapper` is what a program passes to `__cudaRegisterFatBinary`. Throws a Lack if it holds no
/// PTX as plain text.
std::string_view find_ptx(const void* wrapper);

}  // namespace ladder::emulator
