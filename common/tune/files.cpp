#include "common/tune/files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <string>
#include <system_error>
#include <thread>

namespace ladder::tune {
namespace {

namespace fs = std::filesystem;

std::system_error last_error(const fs::path& path) {
  return {errno, std::generic_category(), path.string()};
}

/// Opens a regular file. `flags` are for open(2), and `mode` is the same access for fdopen.
File open_regular(const fs::path& path, int flags, const char* mode) {
  if (fs::exists(path) && !fs::is_regular_file(path)) {
    throw std::runtime_error(path.filename().string() + " is not a regular file");
  }
  // O_NONBLOCK covers a FIFO that appears after the test above.
  const int descriptor = open(path.c_str(), flags | O_CLOEXEC | O_NONBLOCK, 0666);
  if (descriptor < 0) throw last_error(path);
  File file(fdopen(descriptor, mode), [](std::FILE* opened) { return std::fclose(opened); });
  if (!file) {
    close(descriptor);
    throw last_error(path);
  }
  return file;
}

}  // namespace

std::string read_file(const fs::path& path, std::size_t most_bytes) {
  const File file = open_regular(path, O_RDONLY, "r");
  std::string contents;
  std::array<char, 65536> block{};
  while (std::feof(file.get()) == 0) {
    contents.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
    if (std::ferror(file.get()) != 0) throw last_error(path);
    if (contents.size() > most_bytes) {
      throw std::runtime_error("it is larger than the limit of " + std::to_string(most_bytes) +
                               " bytes; move it away or delete it");
    }
  }
  return contents;
}

FileLock::FileLock(const fs::path& path, std::chrono::milliseconds patience)
    : file_(open_regular(path, O_WRONLY | O_CREAT | O_APPEND, "a")) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (flock(fileno(file_.get()), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK && errno != EINTR) throw last_error(path);
    if (std::chrono::steady_clock::now() >= deadline) {
      throw std::runtime_error("another process does not release " + path.filename().string());
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

void replace_file(const fs::path& path, std::string_view contents) {
  if (fs::exists(path) &&
      (fs::status(path).permissions() & fs::perms::owner_write) == fs::perms::none) {
    throw std::runtime_error("it is read-only");
  }
  const fs::path draft = path.string() + ".new";
  const File file = open_regular(draft, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW, "w");
  if (std::fwrite(contents.data(), 1, contents.size(), file.get()) != contents.size() ||
      std::fflush(file.get()) != 0 || fsync(fileno(file.get())) != 0) {
    const int cause = errno;
    fs::remove(draft);
    throw std::system_error(cause, std::generic_category(), draft.string());
  }
  fs::rename(draft, path);
}

fs::path set_aside(const fs::path& path) {
  fs::path target = path.string() + ".damaged";
  for (int copy = 2; fs::exists(target); ++copy) {
    target = path.string() + ".damaged" + std::to_string(copy);
  }
  fs::rename(path, target);
  return target;
}

}  // namespace ladder::tune
