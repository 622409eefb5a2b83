#include "common/emulator/reader/lexer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace ladder::emulator {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool in_word(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$';
}

std::size_t end_of_word(std::string_view text, std::size_t at) {
  while (at < text.size() && in_word(text[at])) ++at;
  return at;
}

/// A decimal number may have a fraction and an exponent, as in `1.5e-3`.
std::size_t end_of_number(std::string_view text, std::size_t start) {
  std::size_t at = end_of_word(text, start);
  if (text.substr(at).starts_with('.')) at = end_of_word(text, at + 1);
  const bool decimal = text.substr(start, at - start).find_first_of("xXfFdD") == text.npos;
  const bool sign = at < text.size() && (text[at] == '-' || text[at] == '+');
  return decimal && sign && (text[at - 1] | ' ') == 'e' ? end_of_word(text, at + 1) : at;
}

}  // namespace

Lexer::Lexer(std::string_view text, std::size_t start) : text_(text), end_(start) { next(); }

void Lexer::skip_comments_and_space() {
  const auto skip_past = [&](std::string_view mark) {
    const std::size_t found = text_.find(mark, end_ + 2);
    end_ = found == text_.npos ? text_.size() : found + mark.size();
  };
  while (end_ < text_.size()) {
    if (static_cast<unsigned char>(text_[end_]) <= ' ') {
      ++end_;
    } else if (text_.substr(end_).starts_with("//")) {
      skip_past("\n");
    } else if (text_.substr(end_).starts_with("/*")) {
      skip_past("*/");
    } else {
      return;
    }
  }
}

Token Lexer::next() {
  using enum Token::Kind;
  const Token taken = token_;
  skip_comments_and_space();
  start_ = end_;
  if (start_ == text_.size()) {
    token_ = {};
    return taken;
  }
  const char first = text_[end_++];
  Token::Kind kind = symbol;
  if (is_digit(first)) {
    kind = number;
    end_ = end_of_number(text_, start_);
  } else if (in_word(first) || first == '%') {
    kind = name;
    end_ = end_of_word(text_, end_);
  } else if (first == '.') {
    kind = directive;
    end_ = end_of_word(text_, end_);
    while (text_.substr(end_).starts_with("::")) end_ = end_of_word(text_, end_ + 2);
  } else if (first == '"') {
    kind = string;
    while (end_ < text_.size() && text_[end_] != '"') end_ += text_[end_] == '\\' ? 2 : 1;
    if (end_++ >= text_.size()) fail("the end of a string");
  }
  token_ = {kind, text_.substr(start_, end_ - start_)};
  return taken;
}

bool Lexer::accept(std::string_view text) {
  if (!at(text)) return false;
  next();
  return true;
}

void Lexer::expect(std::string_view text) {
  if (!accept(text)) fail(fmt::format("'{}'", text));
}

std::string_view Lexer::expect(Token::Kind kind, std::string_view what) {
  if (!at(kind)) fail(what);
  return next().text;
}

std::uint64_t Lexer::whole_number(std::uint64_t limit) {
  std::string_view digits = token_.text;
  if (digits.ends_with('U')) digits.remove_suffix(1);
  int base = 10;
  if (digits.size() > 1 && digits[0] == '0') {
    const int letter = digits[1] | ' ';
    base = letter == 'x' ? 16 : letter == 'b' ? 2 : 8;
    digits.remove_prefix(base == 8 ? 1 : 2);
  }
  std::uint64_t value = 0;
  const auto [last, error] = std::from_chars(digits.begin(), digits.end(), value, base);
  if (error != std::errc{} || last != digits.end()) fail("a whole number");
  if (value > limit) fail(fmt::format("a number up to {}", limit));
  next();
  return value;
}

void Lexer::skip_braces() {
  expect("{");
  for (int depth = 1; depth > 0; next()) {
    if (at(Token::Kind::end)) fail("'}'");
    if (at(Token::Kind::symbol)) depth += at("{") ? 1 : at("}") ? -1 : 0;
  }
}

void Lexer::fail(std::string_view expected) const {
  constexpr std::size_t shown = 60;
  const std::string_view rest = text_.substr(start_, shown);
  throw SyntaxError(fmt::format("line {} of the PTX has '{}' where {} should be",
                                1 + std::ranges::count(text_.substr(0, start_), '\n'),
                                rest.substr(0, rest.find('\n')), expected));
}

}  // namespace ladder::emulator
