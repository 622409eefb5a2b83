/// @file
/// The ways in which a run can end early, each with its exit status.
#pragma once

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "common/core/status.hpp"

namespace ladder {

enum class Exit : std::uint8_t { right = 0, wrong = 1, refused = 2, unsupported = 77 };

class Error : public std::runtime_error {
 public:
  Error(Exit exit, const std::string& message) : std::runtime_error(message), exit_(exit) {}
  [[nodiscard]] Exit exit() const { return exit_; }

 private:
  Exit exit_;
};

/// Throws the Error that matches a status other than success. `action` says what was being done.
void require(Status status, std::string_view action);
void require(cudaError_t error, std::string_view action);

/// Flushes standard output, and throws if anything that was printed could not be written.
void flush_output();

/// Runs a program's body, and turns what it throws, a lack of memory or a failure to write its
/// output into one line and an exit status.
int run_program(std::string_view name, const std::function<Exit()>& body) noexcept;

}  // namespace ladder
