#include "common/emulator/runtime/calls.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <mutex>
#include <utility>

#include "common/emulator/machine/source_lines.hpp"

namespace ladder::emulator {
namespace {

constexpr int fault_status = 1;
constexpr int lack_status = 77;

thread_local cudaError_t last_error = cudaSuccess;

void flush_output() {
  const std::string text = std::exchange(unflushed_output(), {});
  std::fwrite(text.data(), 1, text.size(), stdout);
}

[[noreturn]] void end_program(int status, std::string_view message) {
  flush_output();
  std::fflush(nullptr);
  fmt::print(stderr, "{}\n", message);
  std::_Exit(status);
}

/// A GPU's program crashes without a word here. Any other crash goes on as it would have.
void explain_crash(int /*signal*/, siginfo_t* crash, void* /*context*/) {
  const auto address = reinterpret_cast<std::uintptr_t>(crash->si_addr);
  if (address < device_start || address >= device_end) return;
  end_program(fault_status, "the host uses a device pointer: copy the data with cudaMemcpy first" +
                                host_trace(__builtin_return_address(0)));
}

Settings settings_from_environment() {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return std::string(value != nullptr ? value : "");
  };
  if (const std::string text = variable("KERNEL_LADDER_SEED"); !text.empty())
    seed(std::strtoull(text.c_str(), nullptr, 10));
  if (const double seconds = std::strtod(variable("KERNEL_LADDER_SECONDS").c_str(), nullptr);
      seconds > 0)
    allow_seconds(seconds);
  struct sigaction action{};
  action.sa_sigaction = explain_crash;
  action.sa_flags = SA_SIGINFO | SA_RESETHAND;
  sigaction(SIGSEGV, &action, nullptr);
  std::atexit([] {
    if (unflushed_output().empty()) return;
    std::fputs(
        "emulator: a kernel's printf is lost, as on a GPU, because the program ended without "
        "cudaDeviceSynchronize\n",
        stderr);
  });
  Settings chosen;
  chosen.finds_races = variable("KERNEL_LADDER_IGNORE_RACES").empty();
  chosen.prints_counters = !variable("KERNEL_LADDER_COUNTERS").empty();
  chosen.counters_file = variable("KERNEL_LADDER_COUNTERS_JSON");
  return chosen;
}

}  // namespace

Settings& settings() {
  static auto* const chosen = new Settings(settings_from_environment());
  return *chosen;
}

std::string& unflushed_output() {
  static auto* const output = new std::string;
  return *output;
}

void synchronise() {
  flush_output();
  retire_shadows();
  retire_shadows();
}

cudaError_t serve(const std::function<void()>& body) {
  static std::recursive_mutex mutex;
  const std::scoped_lock lock(mutex);
  const bool throws = settings().throws;
  try {
    body();
    return cudaSuccess;
  } catch (const Refusal& refusal) {
    if (!throws)
      fmt::print(stderr, "emulator: a call returns {}: {}{}\n", cudaGetErrorName(refusal.code),
                 refusal.what(), host_trace());
    return last_error = refusal.code;
  } catch (const Fault& fault) {
    flush_output();
    if (throws) throw;
    end_program(fault_status, fault.what());
  } catch (const Lack& lack) {
    if (throws) throw;
    const bool has_line = std::string_view(lack.what()).find("\n    at ") != std::string_view::npos;
    end_program(lack_status, lack.what() + (has_line ? "" : host_trace()));
  } catch (const SyntaxError& error) {
    const std::string message =
        fmt::format("the emulator cannot read this program's PTX: {}", error.what());
    if (throws) throw Lack(message);
    end_program(lack_status, message + host_trace());
  }
}

}  // namespace ladder::emulator

int ladder_missing_call(const char* name) {
  return ladder::emulator::serve([&] {
    const bool cublas = std::string_view(name).starts_with("cublas");
    throw ladder::emulator::Lack(
        fmt::format("the emulator lacks {}{}", cublas ? "cuBLAS, and so " : "the call ", name));
  });
}

cudaError_t cudaPeekAtLastError() { return ladder::emulator::last_error; }
cudaError_t cudaGetLastError() { return std::exchange(ladder::emulator::last_error, cudaSuccess); }
