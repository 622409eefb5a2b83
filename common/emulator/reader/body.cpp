/// @file
/// Reads a function's body, and resolves the names that it declares: registers, variables, labels.

#include <algorithm>
#include <array>
#include <charconv>
#include <climits>

#include "common/emulator/reader/declarations.hpp"

namespace ladder::emulator {
namespace {

using Kind = Operand::Kind;

constexpr std::size_t max_registers = 1 << 22;

/// A scope is a pair of braces. Inline PTX opens one to declare registers and labels of its own.
struct Scope {
  struct Declared {
    Kind kind;
    int index;
    int count = 0;  ///< `.reg .b32 %r<9>` declares nine registers, `%r0` to `%r8`.
  };
  int parent;
  std::map<std::string_view, Declared> names = {};
};

class BodyReader {
 public:
  BodyReader(const Module& module, const Function& function)
      : lexer_(module.text, function.body_at) {
    for (const Variable& result : function.results) declare(result);
    for (const Variable& parameter : function.parameters) declare(parameter);
  }

  Body read() && {
    if (!lexer_.at("{")) lexer_.fail("'{'");
    do {
      read_item();
    } while (scope_ != 0);
    Statement last;
    last.opcode = "ret";
    add(std::move(last));

    // A branch may name a label that comes later, so names are looked up at the end.
    for (std::size_t i = 0; i < body_.statements.size(); ++i) {
      resolve(body_.statements[i].guard, scope_of_[i]);
      for (Operand& operand : body_.statements[i].operands) resolve(operand, scope_of_[i]);
    }
    for (auto& [name, labels] : body_.branch_tables) {
      for (Operand& label : labels) resolve(label, 1);
    }
    return std::move(body_);
  }

 private:
  void read_item() {
    if (lexer_.accept("{")) {
      scopes_.push_back({scope_});
      scope_ = static_cast<int>(scopes_.size()) - 1;
    } else if (lexer_.accept("}")) {
      scope_ = scopes_[scope_].parent;
    } else if (lexer_.accept(".loc")) {
      read_location();
    } else if (lexer_.accept(".reg")) {
      read_registers();
    } else if (lexer_.accept(".pragma")) {
      skip_statement();
    } else if (lexer_.at(Token::Kind::directive)) {
      declare(read_variable(lexer_));
      lexer_.expect(";");
    } else if (!lexer_.accept(";")) {
      read_statement();
    }
  }

  void skip_statement() {
    while (!lexer_.accept(";")) {
      if (lexer_.at(Token::Kind::end)) lexer_.fail("';'");
      lexer_.next();
    }
  }

  void declare(const Variable& variable) {
    scopes_[scope_].names[variable.name] = {Kind::variable, int(body_.variables.size())};
    body_.variables.push_back(variable);
  }

  void read_registers() {
    const Type* type = find_type(lexer_.expect(Token::Kind::directive, "a type").substr(1));
    do {
      const std::string_view name = lexer_.expect(Token::Kind::name, "a register's name");
      const std::size_t first = body_.register_bits.size();
      if (first >= max_registers) lexer_.fail("fewer registers");
      int count = 0;
      if (lexer_.accept("<")) {
        count = static_cast<int>(lexer_.whole_number(max_registers - first));
        lexer_.expect(">");
      }
      scopes_[scope_].names[name] = {Kind::reg, static_cast<int>(first), count};
      // A register of an unknown type has 0 bits, and an instruction that uses it is lacking.
      body_.register_bits.resize(first + std::max(count, 1), type == nullptr ? 0 : type->bits);
    } while (lexer_.accept(","));
    lexer_.expect(";");
  }

  /// Reads a file, a line and a column.
  std::array<int, 3> read_place() {
    std::array<int, 3> place{};
    for (int& number : place) number = static_cast<int>(lexer_.whole_number(INT_MAX));
    return place;
  }

  /// `inlined_at` repeats the place of an earlier `.loc`, which may itself have been inlined.
  void read_location() {
    const std::array place = read_place();
    Location location{place[0], place[1]};
    if (lexer_.accept(",")) {
      lexer_.expect("function_name");
      lexer_.expect(Token::Kind::name, "a name");
      if (lexer_.accept("+")) lexer_.whole_number();
      lexer_.expect(",");
      lexer_.expect("inlined_at");
      const std::array call = read_place();
      const auto [known, is_new] = latest_at_.try_emplace(call, body_.locations.size());
      if (is_new) body_.locations.push_back({call[0], call[1]});
      location.caller = known->second;
    }
    if (location.line == 0) return;  // The compiler made this code, and it belongs to no line.
    location_ = latest_at_[place] = static_cast<int>(body_.locations.size());
    body_.locations.push_back(location);
  }

  void read_label(std::string_view name) {
    if (lexer_.accept(".callprototype") || lexer_.accept(".calltargets")) return skip_statement();
    if (lexer_.accept(".branchtargets")) {
      body_.branch_tables[name] = read_operands(";", 0);
      return;
    }
    scopes_[scope_].names[name] = {Kind::label, static_cast<int>(body_.statements.size())};
    labelled_ = true;
  }

  void read_statement() {
    Statement statement;
    if (lexer_.accept("@")) statement.guard = read_name();
    statement.opcode = lexer_.expect(Token::Kind::name, "an instruction");
    if (lexer_.accept(":")) return read_label(statement.opcode);
    while (lexer_.at(Token::Kind::directive)) {
      statement.modifiers.push_back(lexer_.next().text.substr(1));
    }
    statement.operands = read_operands(";", 0);
    add(std::move(statement));
  }

  void add(Statement statement) {
    statement.location = location_;
    statement.labelled = labelled_;
    labelled_ = false;
    body_.statements.push_back(std::move(statement));
    scope_of_.push_back(scope_);
  }

  std::vector<Operand> read_operands(std::string_view closing, int depth) {
    if (depth > 2) lexer_.fail("a simpler operand");
    std::vector<Operand> operands;
    if (lexer_.accept(closing)) return operands;
    do {
      operands.push_back(read_operand(depth + 1));
    } while (lexer_.accept(","));
    lexer_.expect(closing);
    return operands;
  }

  Operand read_operand(int depth) {
    if (lexer_.accept("{")) return {.kind = Kind::vector, .items = read_operands("}", depth)};
    if (lexer_.accept("(")) return {.kind = Kind::list, .items = read_operands(")", depth)};
    if (lexer_.accept("[")) return {.kind = Kind::address, .items = read_operands("]", depth)};
    if (lexer_.at(Token::Kind::number) || lexer_.at("-")) return read_number(lexer_);
    Operand operand = read_name();
    if (lexer_.accept("|")) return {.kind = Kind::pair, .items = {operand, read_name()}};
    if (lexer_.accept("+") || lexer_.at("-")) operand.value = read_number(lexer_).value;
    return operand;
  }

  Operand read_name() {
    Operand operand;
    operand.negated = lexer_.accept("!");
    operand.name = lexer_.expect(Token::Kind::name, "an operand");
    if (operand.name == "_") return operand;
    operand.kind = Kind::name;
    if (operand.name.starts_with('%') && lexer_.at(Token::Kind::directive)) {
      operand.part = lexer_.next().text;
    }
    return operand;
  }

  void resolve(Operand& operand, int scope) {
    for (Operand& item : operand.items) resolve(item, scope);
    if (operand.kind != Kind::name) return;
    const std::string_view stem =
        operand.name.substr(0, operand.name.find_last_not_of("0123456789") + 1);
    int number = INT_MAX;
    std::from_chars(stem.end(), operand.name.end(), number);
    for (; scope >= 0; scope = scopes_[scope].parent) {
      const auto& names = scopes_[scope].names;
      auto found = names.find(operand.name);
      const bool exact = found != names.end() && found->second.count == 0;
      if (!exact) found = names.find(stem);
      if (found == names.end() || (!exact && number >= found->second.count)) continue;
      operand.kind = found->second.kind;
      operand.index = found->second.index + (exact ? 0 : number);
      return;
    }
  }

  Lexer lexer_;
  Body body_;
  std::vector<Scope> scopes_{{-1}};  ///< The outermost holds the parameters.
  std::vector<int> scope_of_;        ///< For each statement.
  std::map<std::array<int, 3>, int> latest_at_;
  int scope_ = 0;
  int location_ = -1;
  bool labelled_ = false;
};

}  // namespace

Body read_body(const Module& module, const Function& function) {
  return BodyReader(module, function).read();
}

}  // namespace ladder::emulator
