/// @file
/// File operations that survive a crash and a second process. Each throws when it fails, and
/// refuses anything but a regular file, because a FIFO or a device could make it wait for ever.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace ladder::tune {

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

/// Returns a file's contents, unless they are longer than `most_bytes`.
std::string read_file(const std::filesystem::path& path, std::size_t most_bytes);

/// A FileLock waits up to `patience` for an exclusive lock on a file, and holds it until the object
/// is destroyed or the process ends.
class FileLock {
 public:
  FileLock(const std::filesystem::path& path, std::chrono::milliseconds patience);

 private:
  File file_;
};

/// Replaces a file's contents atomically: a reader sees the old contents or the new, never a part.
/// Writers must hold a common lock. A file that has been made read-only is not replaced.
void replace_file(const std::filesystem::path& path, std::string_view contents);

/// Renames a file to an unused name beside it, and returns that name.
std::filesystem::path set_aside(const std::filesystem::path& path);

}  // namespace ladder::tune
