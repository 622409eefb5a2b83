#include "common/harness/check/emulation_budget.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "common/harness/errors.hpp"

namespace ladder {

std::string emulated_program() {
  std::error_code ignored;
  const std::string path = std::filesystem::read_symlink("/proc/self/exe", ignored) += ".cpu";
  return std::filesystem::exists(path, ignored) ? path : "";
}

void switch_to_emulator(char** argv) {
  const std::string program = emulated_program();
  if (program.empty()) {
    throw Error(Exit::refused,
                "--cpu: this program's twin, NAME.cpu, is not beside it. Build with "
                "-DLADDER_EMULATOR=ON, and keep the two files together");
  }
  execv(program.c_str(), argv);
  throw Error(Exit::wrong, fmt::format("could not start {}: {}", program, std::strerror(errno)));
}

double emulation_cost(const Job& job, const Tiling& tiling, const Shape& shape) {
  constexpr double flops_a_byte = 16;  // To fill it, hash it and compare it.
  const auto padded = [&](int axis, int tile) {
    return static_cast<double>(round_up(std::int64_t{shape[axis]}, std::max(tile, 1)));
  };
  // A kernel over rows and columns starts many threads for even the shortest row.
  constexpr int least_row = 2048;
  const double work =
      shape.size() == 3
          ? 2 * padded(0, tiling.block_m) * padded(1, tiling.block_n) * padded(2, tiling.block_k)
          : flops_a_byte * padded(0, tiling.block_m) * padded(1, least_row);
  return work + flops_a_byte * job.bytes(shape);
}

Shape shrunk_to(double limit, const Job& job, const Tiling& tiling, Shape shape) {
  while (emulation_cost(job, tiling, shape) > limit && std::ranges::max(shape) > 1) {
    int& largest = *std::ranges::max_element(shape);
    largest = largest > 32 ? round_up(largest / 2, 16) : largest / 2;  // Rows stay aligned.
  }
  return shape;
}

}  // namespace ladder
