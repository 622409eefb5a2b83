/// @file
/// Reads the top level of a module: its variables, its functions' heads and its source files.

#include "common/emulator/reader/module.hpp"

#include <algorithm>
#include <climits>

#include "common/emulator/reader/declarations.hpp"

namespace ladder::emulator {
namespace {

std::vector<Variable> read_parameters(Lexer& lexer) {
  std::vector<Variable> parameters;
  if (!lexer.accept("(") || lexer.accept(")")) return parameters;
  do {
    if (!lexer.at(".param")) lexer.fail("'.param'");
    parameters.push_back(read_variable(lexer));
  } while (lexer.accept(","));
  lexer.expect(")");
  return parameters;
}

void read_function(Lexer& lexer, Module& module) {
  Function function;
  function.is_kernel = lexer.next().text == ".entry";
  function.results = read_parameters(lexer);
  function.name = lexer.expect(Token::Kind::name, "a function's name");
  function.parameters = read_parameters(lexer);
  while (lexer.at(Token::Kind::directive)) {
    auto& values = function.directives[lexer.next().text.substr(1)];
    if (lexer.at(Token::Kind::string)) {  // A `.pragma`, which only concerns ptxas.
      lexer.next();
      lexer.expect(";");
    }
    while (lexer.at(Token::Kind::number)) {
      values.push_back(lexer.whole_number(INT_MAX));
      lexer.accept(",");
    }
  }
  if (!lexer.accept(";")) {
    function.body_at = lexer.position();
    lexer.skip_braces();
  }
  Function& known = module.functions[function.name];
  if (known.body_at == 0) known = std::move(function);
}

/// Returns the text between the quotes. nvcc writes a byte outside ASCII as an octal escape.
std::string unquoted(std::string_view literal) {
  std::string text;
  for (std::size_t i = 1; i + 1 < literal.size(); ++i) {
    const bool escaped = literal[i] == '\\';
    if (escaped && i + 4 < literal.size() && literal[i + 1] >= '0' && literal[i + 1] <= '3') {
      text += char((literal[i + 1] & 7) << 6 | (literal[i + 2] & 7) << 3 | (literal[i + 3] & 7));
      i += 3;
    } else {
      text += literal[escaped ? ++i : i];
    }
  }
  return text;
}

void read_item(Lexer& lexer, Module& module) {
  if (lexer.accept(".version") || lexer.accept(".address_size")) {
    lexer.expect(Token::Kind::number, "a number");
  } else if (lexer.accept(".target")) {
    module.target = lexer.expect(Token::Kind::name, "an architecture");
    while (lexer.accept(",")) lexer.expect(Token::Kind::name, "an option");
  } else if (lexer.accept(".file")) {
    const auto number = static_cast<int>(lexer.whole_number(INT_MAX));
    module.files[number] = unquoted(lexer.expect(Token::Kind::string, "a file's name"));
    while (lexer.accept(",")) lexer.whole_number();
  } else if (lexer.accept(".section")) {
    lexer.expect(Token::Kind::directive, "a section's name");
    lexer.skip_braces();
  } else if (lexer.accept(".pragma")) {
    lexer.expect(Token::Kind::string, "a string");
    lexer.expect(";");
  } else {
    const bool external = lexer.accept(".extern");
    if (lexer.at(".visible") || lexer.at(".weak") || lexer.at(".common")) lexer.next();
    if (lexer.at(".entry") || lexer.at(".func")) return read_function(lexer, module);
    Variable variable = read_variable(lexer);
    lexer.expect(";");
    variable.external = external;
    module.variables[variable.name] = variable;
  }
}

}  // namespace

Module read_module(std::string_view text) {
  Module module;
  module.text = text;
  Lexer lexer(text);
  if (!lexer.at(".version")) lexer.fail("'.version'");
  while (!lexer.at(Token::Kind::end)) read_item(lexer, module);
  return module;
}

}  // namespace ladder::emulator
