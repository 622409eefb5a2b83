#include "common/harness/cli/emulated_program.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "common/harness/errors.hpp"

namespace ladder {

std::string emulated_program(const Folder& folder) {
  if (!folder.emulated) return "";
  std::error_code ignored;
  const std::string path = std::filesystem::read_symlink("/proc/self/exe", ignored) += ".cpu";
  return std::filesystem::exists(path, ignored) ? path : "";
}

void switch_to_emulator(const Folder& folder, char** argv) {
  if (!folder.emulated) {
    throw Error(Exit::refused,
                "--cpu: this program was built without the emulator, because its chapter is "
                "GPU_ONLY or the build has -DLADDER_EMULATOR=OFF");
  }
  const std::string program = emulated_program(folder);
  if (program.empty()) {
    throw Error(Exit::refused,
                "--cpu: this program's twin, NAME.cpu, is not beside it. Build with "
                "-DLADDER_EMULATOR=ON, and keep the two files together");
  }
  execv(program.c_str(), argv);
  throw Error(Exit::wrong, fmt::format("could not start {}: {}", program, std::strerror(errno)));
}

}  // namespace ladder
