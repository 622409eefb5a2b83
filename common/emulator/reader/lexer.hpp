/// @file
/// The lexer splits PTX text into tokens.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace ladder::emulator {

/// The reader throws a SyntaxError at any text that it does not understand.
struct SyntaxError : std::runtime_error {
  using runtime_error::runtime_error;
};

/// `ld.shared::cta.f32` is three tokens: a name and two directives.
struct Token {
  enum class Kind : std::uint8_t { end, name, directive, number, string, symbol };
  Kind kind = Kind::end;
  std::string_view text;
};

class Lexer {
 public:
  explicit Lexer(std::string_view text, std::size_t start = 0);

  [[nodiscard]] const Token& peek() const { return token_; }
  [[nodiscard]] bool at(Token::Kind kind) const { return token_.kind == kind; }
  [[nodiscard]] bool at(std::string_view text) const { return token_.text == text; }
  /// Where the token that `peek` returns starts in the text.
  [[nodiscard]] std::size_t position() const { return start_; }

  Token next();
  /// Takes the next token if it has this text.
  bool accept(std::string_view text);
  void expect(std::string_view text);
  std::string_view expect(Token::Kind kind, std::string_view what);
  /// Takes a whole number without a sign, which must be no more than `limit`.
  std::uint64_t whole_number(std::uint64_t limit = UINT64_MAX);
  /// Skips from an opening brace to just past the one that closes it.
  void skip_braces();

  [[noreturn]] void fail(std::string_view expected) const;

 private:
  void skip_comments_and_space();

  std::string_view text_;
  std::size_t start_ = 0;
  std::size_t end_;
  Token token_;
};

}  // namespace ladder::emulator
