#include "bench/fit/header.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <sstream>

#include "bench/fit/text_files.hpp"

namespace ladder::fit {
namespace {

constexpr std::size_t column_limit = 100;
constexpr std::size_t comment_gap = 2;

/// Writes a number to four significant digits, with no exponent unless it is extreme.
std::string four_digits(double value) {
  return fmt::format("{}", std::stod(fmt::format("{:.4g}", value)));
}

/// Counts the characters of UTF-8 text, in which every byte but a character's first is 10xxxxxx.
std::size_t columns_of(const std::string& text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; });
}

}  // namespace

Header::Header(const std::string& text, std::size_t count) {
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    std::string type;
    std::string name;
    char equals = 0;
    words >> type >> name >> equals;
    if (type != "double" || equals != '=') {
      lines_.push_back({line});
      continue;
    }
    double value = 0;
    char semicolon = 0;
    words >> value >> semicolon;
    if (semicolon != ';' || value <= 0) {
      throw std::runtime_error(
          fmt::format("line {}: {} must be a positive number", lines_.size() + 1, name));
    }
    std::string comment;
    std::getline(words >> std::ws, comment);
    lines_.push_back(
        {line.substr(0, line.find(';') + 1), comment, static_cast<int>(names_.size())});
    names_.push_back(name);
    values_.push_back(value);
  }
  if (values_.size() != count) {
    throw std::runtime_error(
        fmt::format("it has {} lines like 'double name = 1.5;', but this program was built with {} "
                    "coefficients",
                    values_.size(), count));
  }
}

std::string Header::with_values(const Values& values) const {
  std::vector<Line> lines = lines_;
  for (auto& [code, comment, index] : lines) {
    if (index < 0 || values[index] == values_[index]) continue;
    code = fmt::format("{}= {};", code.substr(0, code.find('=')), four_digits(values[index]));
  }

  // Neighbouring comments start in one column, for as long as the longest still fits the line.
  std::string text;
  for (std::size_t first = 0; first < lines.size();) {
    std::size_t end = first + 1;
    std::size_t column = lines[first].code.size() + comment_gap;
    std::size_t longest = columns_of(lines[first].comment);
    for (; longest > 0 && end < lines.size() && !lines[end].comment.empty(); ++end) {
      const std::size_t next_column = std::max(column, lines[end].code.size() + comment_gap);
      longest = std::max(longest, columns_of(lines[end].comment));
      if (next_column + longest > column_limit) break;
      column = next_column;
    }
    for (; first < end; ++first) {
      const Line& line = lines[first];
      text += line.comment.empty() ? line.code + '\n'
                                   : fmt::format("{:{}}{}\n", line.code, column, line.comment);
    }
  }
  return text;
}

Header load_header(const Model& model, const std::filesystem::path& root) {
  return parse_file(root / model.header,
                    [&](const std::string& text) { return Header(text, model.compiled.size()); });
}

}  // namespace ladder::fit
