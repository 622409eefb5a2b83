#include "common/emulator/counters/resources.hpp"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <charconv>
#include <cstdio>

namespace ladder::emulator {
namespace {

using TemporaryFile = std::unique_ptr<FILE, int (*)(FILE*)>;

/// Returns what `ptxas --verbose` says of a kernel, or "" if it fails.
std::string ask_ptxas(const Module& module, std::string_view kernel) {
  const TemporaryFile ptx(std::tmpfile(), std::fclose);
  const TemporaryFile code(std::tmpfile(), std::fclose);
  const TemporaryFile log(std::tmpfile(), std::fclose);
  if (!ptx || !code || !log) return "";
  std::fwrite(module.text.data(), 1, module.text.size(), ptx.get());
  std::fflush(ptx.get());
  const bool older = module.target.size() == 5 && module.target < "sm_90";
  std::array<std::string, 6> words{LADDER_PTXAS,
                                   "--verbose",
                                   fmt::format("--entry={}", kernel),
                                   fmt::format("--gpu-name={}", older ? "sm_90" : module.target),
                                   fmt::format("--output-file=/dev/fd/{}", fileno(code.get())),
                                   fmt::format("/dev/fd/{}", fileno(ptx.get()))};
  std::array<char*, words.size() + 1> arguments{};
  for (std::size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_adddup2(&actions, fileno(log.get()), stream);
  pid_t child = 0;
  int status = posix_spawn(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (status != 0 || waitpid(child, &status, 0) != child || status != 0) return "";
  std::string text(1 << 16, '\0');
  text.resize(std::max<ssize_t>(pread(fileno(log.get()), text.data(), text.size(), 0), 0));
  return text;
}

int number_before(std::string_view text, std::string_view words) {
  const std::string_view front = text.substr(0, text.find(words));
  int number = 0;
  std::from_chars(front.begin() + (front.rfind(' ') + 1), front.end(), number);
  return number;
}

}  // namespace

const std::optional<Resources>& resources_of(const Kernel& kernel) {
  static std::map<const Kernel*, std::optional<Resources>> known;
  const auto [entry, is_new] = known.try_emplace(&kernel);
  if (!is_new) return entry->second;
  const std::string_view name = kernel.entry->function->name;
  const std::string log = ask_ptxas(kernel.entry->program->module(), name);
  const std::size_t start = log.find(fmt::format("Function properties for {}\n", name));
  if (start == log.npos) return entry->second;
  const std::string_view text = std::string_view(log).substr(start);
  entry->second = {number_before(text, " registers"), number_before(text, " bytes stack frame"),
                   number_before(text, " bytes spill stores"),
                   number_before(text, " bytes spill loads")};
  return entry->second;
}

Occupancy occupancy_of(const Kernel& kernel, int registers, int threads,
                       std::uint64_t dynamic_shared_bytes) {
  const std::uint64_t warps = aligned_up(std::max(threads, 1), warp_size) / warp_size;
  // A warp gets its registers from one of the SM's four parts, in steps of 8 for each thread.
  const std::uint64_t warps_of_a_part =
      sm_registers / 4 / (aligned_up(std::max(registers, 1), 8) * warp_size);
  const std::uint64_t shared =
      aligned_up(kernel.static_shared_bytes + dynamic_shared_bytes + reserved_shared_bytes, 128);
  using Limit = std::pair<std::uint64_t, std::string_view>;
  const auto [blocks, limit] = std::min(
      {Limit{sm_threads / warp_size / warps, "threads"}, Limit{sm_blocks, "the count of blocks"},
       Limit{4 * warps_of_a_part / warps, "registers"},
       Limit{sm_shared_bytes / shared, "shared memory"}},
      [](const Limit& a, const Limit& b) { return a.first < b.first; });
  return {static_cast<int>(blocks), static_cast<double>(blocks * warps * warp_size) / sm_threads,
          limit};
}

}  // namespace ladder::emulator
