#include "common/emulator/checks/array_bounds.hpp"

#include "common/emulator/machine/symbols.hpp"

namespace ladder::emulator {
namespace {

/// What a value is: an address within one array, or one of these.
using Source = const Variable*;
const Variable plain_number;
const Variable several_things;
constexpr Source unknown_so_far = nullptr;

/// A register that is set in two places may hold either value.
Source either(Source a, Source b) {
  if (a == unknown_so_far || a == b) return b;
  return b == unknown_so_far ? a : &several_things;
}

/// An address plus a number is an address in the same array.
Source sum(Source a, Source b) {
  if (a == unknown_so_far || b == unknown_so_far) return unknown_so_far;
  return a == &plain_number ? b : b == &plain_number ? a : &several_things;
}

class Analysis {
 public:
  explicit Analysis(const Routine& routine)
      : sources(routine.body.register_bits.size()), routine_(routine) {}

  /// Returns whether it learnt anything.
  bool visit(const Statement& statement) {
    if (statement.operands.size() < 2 || statement.operands[0].kind == Operand::Kind::address) {
      return false;
    }
    return assign(statement.operands[0], result_of(statement));
  }

  std::vector<Source> sources;

 private:
  [[nodiscard]] Source source_of(const Operand& operand) const {
    if (operand.kind == Operand::Kind::reg) return sources[operand.index];
    if (operand.kind == Operand::Kind::vector) return &several_things;
    const Variable* variable = variable_named(routine_, operand);
    if (variable == nullptr) return &plain_number;
    return variable->space == Space::shared && !variable->external ? variable : &several_things;
  }

  [[nodiscard]] Source result_of(const Statement& statement) const {
    const std::string_view opcode = statement.opcode;
    const auto& operands = statement.operands;
    // The operand that is added as it is. Anything else that is done to an address spoils it.
    const std::size_t kept =
        opcode == "mad"                                                             ? 3
        : opcode == "mov" || opcode == "cvta" || opcode == "cvt" || opcode == "sub" ? 1
                                                                                    : 0;
    Source result = &plain_number;
    for (std::size_t i = 1; i < operands.size(); ++i) {
      Source one = source_of(operands[i]);
      if (i != kept && opcode != "add" && one != &plain_number && one != unknown_so_far) {
        one = &several_things;
      }
      result = sum(result, one);
    }
    return result;
  }

  bool assign(const Operand& target, Source source) {
    bool changed = false;
    for (const Operand& item : target.items) changed |= assign(item, source);
    if (target.kind != Operand::Kind::reg) return changed;
    const Source before = sources[target.index];
    return (sources[target.index] = either(before, source)) != before;
  }

  const Routine& routine_;
};

}  // namespace

std::vector<const Variable*> find_shared_arrays(const Routine& routine) {
  Analysis analysis(routine);
  for (bool changed = true; changed;) {
    changed = false;
    for (const Statement& statement : routine.body.statements) changed |= analysis.visit(statement);
  }
  for (Source& source : analysis.sources) {
    if (source == &plain_number || source == &several_things) source = nullptr;
  }
  return analysis.sources;
}

}  // namespace ladder::emulator
