#include "common/harness/data/shape.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>

#include "common/harness/errors.hpp"

namespace ladder {
namespace {

constexpr std::array<std::string_view, 3> blanks{" ", "\t", "\u00a0"};
constexpr std::array<std::string_view, 5> separators{"x", "X", "×", "*", ","};

/// Removes one of `tokens` from the front of `text`, if one is there.
template <typename Tokens>
bool skip(std::string_view& text, const Tokens& tokens) {
  const auto token =
      std::ranges::find_if(tokens, [&](std::string_view one) { return text.starts_with(one); });
  if (token == tokens.end()) return false;
  text.remove_prefix(token->size());
  return true;
}

void skip_blanks(std::string_view& text) {
  while (skip(text, blanks)) {
  }
}

}  // namespace

Shape parse_shape(std::string_view text, std::string_view pattern) {
  const auto refusal = [&](const std::string& cause) {
    return Error(Exit::refused, fmt::format("bad shape '{}': {}; write {}", text, cause, pattern));
  };
  Shape shape;
  std::string_view rest = text;
  skip_blanks(rest);
  for (bool more = true; more;) {
    int size = 0;
    const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), size);
    const std::string_view digits = rest.substr(0, end - rest.data());
    if (error == std::errc::invalid_argument) {
      throw refusal(rest.empty() ? "a size is missing"
                                 : fmt::format("expected a whole number at '{}'", rest));
    }
    if (digits.starts_with('-')) throw refusal(fmt::format("{} is negative", digits));
    if (error == std::errc::result_out_of_range) {
      throw refusal(
          fmt::format("{} is above the largest size, {}", digits, std::numeric_limits<int>::max()));
    }
    // "4,096x128" would otherwise be read, silently, as 4 x 96 x 128.
    if (digits.size() > 1 && digits.starts_with('0')) {
      throw refusal(fmt::format("{} starts with a zero (leave out thousands separators)", digits));
    }
    shape.push_back(size);
    rest.remove_prefix(digits.size());
    skip_blanks(rest);
    more = skip(rest, separators) || !rest.empty();
    skip_blanks(rest);
  }
  const std::size_t rank = std::ranges::count(pattern, 'x') + 1;
  if (shape.size() != rank) {
    throw refusal(fmt::format("it needs {} sizes and has {}", rank, shape.size()));
  }
  return shape;
}

std::string to_string(const Shape& shape) { return fmt::format("{}", fmt::join(shape, "x")); }

}  // namespace ladder
