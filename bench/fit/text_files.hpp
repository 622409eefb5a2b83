/// @file
/// Reads and writes the fit's files, with errors that name them.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "common/harness/errors.hpp"
#include "common/tune/files.hpp"

namespace ladder::fit {

/// Returns what `action` returns. If it throws, this throws a refusal that starts with the path.
template <typename Action>
auto naming_file(const std::filesystem::path& file, const Action& action) {
  try {
    return action();
  } catch (const std::system_error& error) {
    throw Error(Exit::refused, file.string() + ": " + error.code().message());
  } catch (const std::runtime_error& error) {
    throw Error(Exit::refused, file.string() + ": " + error.what());
  }
}

/// Returns what `parse` makes of a file's text.
template <typename Parse>
auto parse_file(const std::filesystem::path& file, const Parse& parse) {
  constexpr std::size_t most_bytes = std::size_t{64} << 20;
  return naming_file(file, [&] { return parse(tune::read_file(file, most_bytes)); });
}

/// Replaces a file in one step, and makes its folder if need be.
inline void save_file(const std::filesystem::path& file, std::string_view text) {
  naming_file(file, [&] {
    std::filesystem::create_directories(std::filesystem::absolute(file).parent_path());
    tune::replace_file(file, text);
  });
}

}  // namespace ladder::fit
