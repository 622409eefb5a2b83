#include "common/harness/errors.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <iostream>
#include <new>

namespace ladder {

void require(Status status, std::string_view action) {
  switch (status.code) {
    case Status::Code::ok:
      return;
    case Status::Code::refused:
      throw Error(Exit::refused, fmt::format("refused: {}", status.message));
    case Status::Code::unsupported:
      throw Error(Exit::unsupported, status.message);
    case Status::Code::cuda_error:
      throw Error(Exit::wrong, fmt::format("CUDA error while {}: {}", action, status.message));
  }
}

void require(cudaError_t error, std::string_view action) {
  if (error == cudaErrorMemoryAllocation) {
    throw Error(
        Exit::refused,
        fmt::format("CUDA ran out of memory while {}: check nvidia-smi and ulimit -v", action));
  }
  require(Status::of(error), action);
}

void flush_output() {
  errno = 0;
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return;
  // If it was an earlier write that failed, its cause is no longer known.
  const char* cause = errno != 0 ? std::strerror(errno) : "is the disk full?";
  throw Error(Exit::wrong, fmt::format("cannot write the output: {}", cause));
}

int run_program(std::string_view name, const std::function<Exit()>& body) noexcept {
  // A closed pipe ends the program without a word, even if its parent ignores that signal.
  std::signal(SIGPIPE, SIG_DFL);
  try {
    const Exit status = body();
    flush_output();
    return static_cast<int>(status);
  } catch (const std::bad_alloc&) {
    std::cerr << name << ": out of memory on the host: try a smaller shape, or raise ulimit -v\n";
    return static_cast<int>(Exit::refused);
  } catch (const std::exception& error) {
    std::cerr << name << ": " << error.what() << '\n';
    const auto* ours = dynamic_cast<const Error*>(&error);
    return static_cast<int>(ours != nullptr ? ours->exit() : Exit::wrong);
  }
}

}  // namespace ladder
