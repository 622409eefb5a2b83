/// @file
/// Reads and rewrites the numbers in a chapter's coefficients.hpp.
#pragma once

#include <string>
#include <vector>

#include "bench/fit/model.hpp"

namespace ladder::fit {

/// A Header holds the text of a file whose coefficients are lines such as
/// `double launch_ns = 2860;`, each with or without a comment after it.
class Header {
 public:
  /// Throws unless the text has exactly `count` coefficients, all of them positive.
  Header(const std::string& text, std::size_t count);

  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] const Values& values() const { return values_; }

  /// Returns the text with these values. Those that differ are rounded to four digits, and the
  /// comments after them are aligned as clang-format would align them.
  [[nodiscard]] std::string with_values(const Values& values) const;

 private:
  struct Line {
    std::string code;
    std::string comment = {};  ///< The comment after a coefficient.
    int coefficient = -1;      ///< The coefficient's index, or -1 for any other line.
  };

  std::vector<Line> lines_;
  std::vector<std::string> names_;
  Values values_;
};

/// Reads the model's header under the project's root. Throws a refusal that names it.
Header load_header(const Model& model, const std::filesystem::path& root);

}  // namespace ladder::fit
