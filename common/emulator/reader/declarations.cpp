#include "common/emulator/reader/declarations.hpp"

#include <bit>
#include <charconv>

namespace ladder::emulator {
namespace {

constexpr std::uint64_t max_variable_bytes = std::uint64_t{1} << 32;
constexpr std::uint64_t max_alignment = 1 << 16;

/// `0f3F800000` and `0d3FF0000000000000` give a number's bits, and `1.5e3` its value.
Operand read_float(Lexer& lexer, bool negative) {
  const std::string_view text = lexer.peek().text;
  const int letter = text.size() > 2 && text[0] == '0' ? text[1] | ' ' : 0;
  Operand number{.kind = letter == 'f' ? Operand::Kind::f32 : Operand::Kind::f64};
  double decimal = 0;
  const bool hexadecimal = letter == 'f' || letter == 'd';
  const auto [last, error] = hexadecimal
                                 ? std::from_chars(text.begin() + 2, text.end(), number.value, 16)
                                 : std::from_chars(text.begin(), text.end(), decimal);
  if (error != std::errc{} || last != text.end()) lexer.fail("a number");
  if (!hexadecimal) number.value = std::bit_cast<std::uint64_t>(decimal);
  if (negative) number.value ^= std::uint64_t{1} << (letter == 'f' ? 31 : 63);
  lexer.next();
  return number;
}

bool is_float(std::string_view text) {
  if (text.size() > 1 && (text[1] | ' ') == 'x') return false;
  return text.find_first_of(".eEfFdD") != text.npos;
}

std::uint64_t read_product(Lexer& lexer) {
  std::uint64_t product = 1;
  do {
    product *= lexer.accept("-") ? -lexer.whole_number() : lexer.whole_number();
  } while (lexer.accept("*"));
  return product;
}

void read_initial_value(Lexer& lexer, const Type& type, Variable& variable) {
  std::uint64_t bits = 0;
  if (lexer.at(Token::Kind::name)) {
    if (type.bits != 64) lexer.fail("a number");
    const bool generic = lexer.accept("generic") && lexer.accept("(");
    variable.pointers.push_back(
        {variable.initial.size(), lexer.expect(Token::Kind::name, "a name")});
    if (generic) lexer.expect(")");
    if (lexer.accept("+")) bits = read_number(lexer).value;
  } else {
    bits = bits_as(type, read_number(lexer));
  }
  for (int i = 0; i < type.bytes(); ++i) variable.initial.push_back(bits >> 8 * i);
}

void read_initialiser(Lexer& lexer, const Type& type, Variable& variable) {
  const bool several = lexer.accept("{");
  do {
    read_initial_value(lexer, type, variable);
  } while (several && lexer.accept(","));
  if (several) lexer.expect("}");
  if (variable.bytes == 0) variable.bytes = variable.initial.size();
  if (variable.initial.size() > variable.bytes) lexer.fail("a shorter initialiser");
}

}  // namespace

Operand read_number(Lexer& lexer) {
  const bool negative = lexer.accept("-");
  if (lexer.at(Token::Kind::number) && is_float(lexer.peek().text)) {
    return read_float(lexer, negative);
  }
  std::uint64_t sum = negative ? -read_product(lexer) : read_product(lexer);
  while (lexer.accept("+") || lexer.at("-")) sum += read_product(lexer);
  return {.kind = Operand::Kind::integer, .value = sum};
}

std::uint64_t bits_as(const Type& type, const Operand& number) {
  if (number.kind == Operand::Kind::f64 && type.bits == 32) {
    return std::bit_cast<std::uint32_t>(static_cast<float>(std::bit_cast<double>(number.value)));
  }
  if (number.kind == Operand::Kind::f32 && type.format == Format::f64) {
    return std::bit_cast<std::uint64_t>(double{std::bit_cast<float>(std::uint32_t(number.value))});
  }
  return type.is_predicate() && number.value != 0 ? ~std::uint64_t{0} : number.value;
}

Space space_named(std::string_view directive) {
  if (directive == ".global") return Space::global;
  if (directive == ".shared") return Space::shared;
  if (directive == ".local") return Space::local;
  if (directive == ".param") return Space::param;
  return directive == ".const" ? Space::constant : Space::generic;
}

Variable read_variable(Lexer& lexer) {
  Variable variable;
  variable.space = space_named(lexer.peek().text);
  if (variable.space == Space::generic) lexer.fail("a declaration");
  lexer.next();

  const Type* type = nullptr;
  bool pointer = false;  // What follows `.ptr` describes the memory that is pointed to.
  while (lexer.at(Token::Kind::directive)) {
    if (lexer.accept(".align")) {
      const std::uint64_t alignment = lexer.whole_number(max_alignment);
      if (!std::has_single_bit(alignment)) lexer.fail("a power of two");
      if (!pointer) variable.alignment = alignment;
    } else if (lexer.accept(".attribute")) {
      for (const std::string_view word : {"(", ".managed", ")"}) lexer.expect(word);
      variable.managed = true;
    } else if (lexer.at(".ptr") || pointer) {
      pointer = true;
      lexer.next();
    } else {
      type = find_type(lexer.peek().text.substr(1));
      if (type == nullptr) lexer.fail("a type");
      lexer.next();
    }
  }
  if (type == nullptr) lexer.fail("a type");
  variable.name = lexer.expect(Token::Kind::name, "a name");
  variable.bytes = type->bytes();
  variable.alignment = std::max(variable.alignment, variable.bytes);
  while (lexer.accept("[")) {
    const std::uint64_t limit = max_variable_bytes / std::max<std::uint64_t>(variable.bytes, 1);
    variable.bytes *= lexer.at("]") ? 0 : lexer.whole_number(limit);
    lexer.expect("]");
  }
  if (lexer.accept("=")) read_initialiser(lexer, *type, variable);
  return variable;
}

}  // namespace ladder::emulator
