#include "common/emulator/machine/source_lines.hpp"

#include <execinfo.h>
#include <fmt/core.h>
#include <link.h>
#include <unistd.h>

#include <charconv>
#include <cstdio>
#include <fstream>

#include "common/emulator/machine/program.hpp"

namespace ladder::emulator {
namespace {

std::string resolved(const std::string& path) {
  const std::unique_ptr<char, void (*)(void*)> real(realpath(path.c_str(), nullptr), std::free);
  return real ? real.get() : path;
}

bool is_library(const std::string& file) {
  static const std::string toolkit = resolved(LADDER_TOOLKIT_HEADERS);
  static std::map<std::string, bool> known;
  const auto [entry, is_new] = known.try_emplace(file);
  if (is_new) {
    const std::string path = resolved(file);
    entry->second = path.starts_with(toolkit) || path.starts_with("/usr/include/") ||
                    path.starts_with("/usr/lib/");
  }
  return entry->second;
}

}  // namespace

std::string SourceLine::name() const {
  const std::size_t slash = file.rfind('/');
  const std::size_t folder = slash == 0 || slash == file.npos ? 0 : file.rfind('/', slash - 1) + 1;
  return fmt::format("{}:{}", std::string_view(file).substr(folder), line);
}

std::string SourceLine::text() const {
  std::ifstream source(file);
  std::string text;
  for (int i = 0; i < line; ++i) {
    if (!std::getline(source, text)) return "";
  }
  text.erase(text.find_last_not_of(" \t\r") + 1);
  return text.erase(0, text.find_first_not_of(" \t"));
}

std::vector<SourceLine> lines_of(const Instruction& instruction) {
  const Routine& routine = *instruction.routine;
  const auto& files = routine.program->module().files;
  std::vector<SourceLine> lines;
  for (int at = instruction.statement->location; at >= 0; at = routine.body.locations[at].caller) {
    const Location& location = routine.body.locations[at];
    const auto file = files.find(location.file);
    if (file == files.end()) continue;
    const bool last_chance = lines.empty() && location.caller < 0;
    if (last_chance || !is_library(file->second)) lines.push_back({file->second, location.line});
  }
  return lines;
}

bool is_from_library(const Instruction& instruction) {
  const int at = instruction.statement->location;
  const auto& files = instruction.routine->program->module().files;
  const auto file = at < 0 ? files.end() : files.find(instruction.routine->body.locations[at].file);
  return file != files.end() && is_library(file->second);
}

std::vector<SourceLine> lines_of(const std::vector<void*>& host_stack) {
  std::string command = fmt::format("addr2line -i -e /proc/{}/exe 2>/dev/null", getpid());
  const std::uintptr_t loaded_at = _r_debug.r_map->l_addr;
  for (void* address : host_stack) {  // One byte back from a return address is the call itself.
    command += fmt::format(" {:x}", reinterpret_cast<std::uintptr_t>(address) - loaded_at - 1);
  }
  command += " </dev/null";
  // NOLINTNEXTLINE(bugprone-command-processor): the command holds nothing but numbers.
  const std::unique_ptr<FILE, int (*)(FILE*)> output(popen(command.c_str(), "r"), pclose);
  std::vector<SourceLine> lines;
  std::array<char, 4096> buffer{};
  while (output && std::fgets(buffer.data(), buffer.size(), output.get()) != nullptr) {
    const std::string_view text = buffer.data();
    const std::size_t colon = text.rfind(':');
    if (colon == text.npos) continue;
    SourceLine line{std::string(text.substr(0, colon))};
    std::from_chars(text.begin() + colon + 1, text.end(), line.line);
    const bool generated = line.file.ends_with(".stub.c");
    const bool ours = line.file.find("/common/emulator/") != text.npos &&
                      line.file.find("/common/emulator/tests/") == text.npos;
    if (line.line > 0 && !generated && !ours && !is_library(line.file)) lines.push_back(line);
  }
  return lines;
}

std::string trace(const std::vector<SourceLine>& lines) {
  constexpr std::size_t most = 10;
  std::string text;
  for (std::size_t i = 0; i < std::min(lines.size(), most); ++i) {
    text += fmt::format("\n    {} {}", i == 0 ? "at" : "from", lines[i].name());
  }
  return text;
}

std::string host_trace(const void* signal_return) {
  std::vector<void*> stack(16);
  stack.resize(backtrace(stack.data(), static_cast<int>(stack.size())));
  // Above a signal handler stands the instruction that crashed, and not the one after a call.
  for (std::size_t i = 1; i < stack.size(); ++i) {
    if (stack[i - 1] == signal_return) stack[i] = static_cast<char*>(stack[i]) + 1;
  }
  return trace(lines_of(stack));
}

}  // namespace ladder::emulator
