/// @file
/// Turns the threads' complaints into a message: who, what, and at which lines of the source.

#include <execinfo.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <memory>

#include "common/emulator/machine.hpp"

namespace ladder::emulator {
namespace {

constexpr std::size_t max_entries = 12;
constexpr int max_frames = 32;

/// The trace's lines in chapters and common/tile, from binutils' addr2line; without it, nothing.
std::string source_lines(const Trace& trace) {
  std::string command = fmt::format("addr2line -i -e /proc/{}/exe 2>/dev/null", getpid());
  const std::uintptr_t loaded_at = _r_debug.r_map->l_addr;
  for (void* address : trace) {  // One byte back from a return address is the call itself.
    command += fmt::format(" {:x}", reinterpret_cast<std::uintptr_t>(address) - loaded_at - 1);
  }
  // NOLINTNEXTLINE(bugprone-command-processor): the command holds nothing but numbers.
  const std::unique_ptr<FILE, int (*)(FILE*)> output(popen(command.c_str(), "r"), pclose);
  std::string text;
  std::array<char, 4096> buffer{};
  while (output && std::fgets(buffer.data(), buffer.size(), output.get()) != nullptr) {
    std::string_view line = buffer.data();
    const std::size_t suffix = std::min(line.rfind(".cu:"), line.rfind(".cuh:"));
    if (suffix == std::string_view::npos) continue;
    line = line.substr(0, line.find_first_of(" \n", suffix));
    const std::size_t folder = line.rfind('/', line.rfind('/') - 1) + 1;
    text += fmt::format("\n    {} {}", text.empty() ? "at" : "from", line.substr(folder));
  }
  return text;
}

/// "thread 7", or "threads 0-31, 64".
std::string name_threads(const std::vector<int>& indices) {
  constexpr int max_runs = 8;
  std::string text = indices.size() == 1 ? "thread " : "threads ";
  for (std::size_t first = 0, runs = 0; first < indices.size(); ++runs) {
    if (runs == max_runs) return text + fmt::format(" and {} more", indices.size() - first);
    std::size_t last = first;
    while (last + 1 < indices.size() && indices[last + 1] == indices[last] + 1) ++last;
    text += fmt::format("{}{}", runs > 0 ? ", " : "", indices[first]);
    if (last > first) text += fmt::format("-{}", indices[last]);
    first = last + 1;
  }
  return text;
}

}  // namespace

void fault(std::string text) {
  if (self == nullptr) throw Fault(text);
  // No exception could pass through the kernel's frames: the compiler takes it that its checks of
  // memory throw none. So the thread stops here for good, and the scheduler throws.
  Trace trace(max_frames);
  trace.resize(backtrace(trace.data(), max_frames));
  cluster.complaints.push_back({self, std::move(text), std::move(trace)});
  while (true) self->fiber.suspend();
}

std::string report() {
  std::string text = cluster.deadlocked ? "deadlock: every thread that is left waits"
                                        : "the emulator stopped the kernel";
  std::vector<Complaint>& rest = cluster.complaints;
  for (std::size_t entries = 0; !rest.empty() && entries < max_entries; ++entries) {
    const Complaint first = rest.front();
    std::vector<int> threads;
    std::erase_if(rest, [&](const Complaint& one) {
      const bool same = one.thread->block == first.thread->block && one.text == first.text &&
                        one.trace == first.trace;
      if (same) threads.push_back(one.thread->index);
      return same;
    });
    text += fmt::format("\n  block {}, {}: {}{}", first.thread->block->index, name_threads(threads),
                        first.text, source_lines(first.trace));
  }
  return rest.empty() ? text : fmt::format("{}\n  and {} more threads", text, rest.size());
}

}  // namespace ladder::emulator
