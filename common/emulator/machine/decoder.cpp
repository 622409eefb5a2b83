#include "common/emulator/machine/decoder.hpp"

#include "common/emulator/instructions/families.hpp"
#include "common/emulator/machine/report.hpp"
#include "common/emulator/machine/symbols.hpp"
#include "common/emulator/reader/declarations.hpp"

namespace ladder::emulator {
namespace {

using Kind = Operand::Kind;

constexpr int max_operands = 32;

Action decode_statement(Decoder& decoder) {
  const Statement& statement = *decoder.instruction.statement;
  if (statement.guard.kind != Kind::sink) {
    decoder.instruction.guard = decoder.predicate(statement.guard);
    decoder.instruction.steers.swap(decoder.instruction.reads);
  }
  require(decoder.operand_count() <= max_operands);
  for (const auto family : families) {
    if (Action action = family(decoder)) {
      require(decoder.finished());
      return action;
    }
  }
  throw Unsupported{};
}

/// A lacking instruction is reported only if a thread reaches it.
Action lacking(const Statement& statement) {
  return [&statement](Warp& warp, Mask) {
    std::string what = spelling(statement);
    for (const Operand& operand : statement.operands) {
      if (operand.kind == Kind::name) what += fmt::format(" {}", operand.name);
    }
    lack(warp, fmt::format("the instruction {}", what));
  };
}

}  // namespace

void decode(Routine& routine) {
  Symbols symbols(routine);
  routine.code.resize(routine.body.statements.size());
  for (int i = 0; Instruction& instruction : routine.code) {
    const Statement& statement = routine.body.statements[i];
    instruction.routine = &routine;
    instruction.statement = &statement;
    instruction.labelled = statement.labelled;
    instruction.rank = symbols.order.ranks[i];
    try {
      Decoder decoder(routine, symbols, instruction);
      instruction.run = decode_statement(decoder);
    } catch (const Unsupported&) {
      instruction.whole_warp = false;
      instruction.counted_bytes = 0;
      instruction.run = lacking(statement);
    }
    symbols.finish_statement(i++);
  }
}

std::string spelling(const Statement& statement) {
  std::string text(statement.opcode);
  for (const std::string_view modifier : statement.modifiers) text += fmt::format(".{}", modifier);
  return text;
}

Decoder::Decoder(Routine& decoded, Symbols& symbols, Instruction& result)
    : routine(decoded),
      instruction(result),
      opcode(result.statement->opcode),
      symbols_(symbols),
      modifiers_(result.statement->modifiers),
      operand_count_(static_cast<int>(result.statement->operands.size())) {}

bool Decoder::finished() const {
  return modifiers_.empty() && std::popcount(taken_operands_) >= operand_count_;
}

bool Decoder::is(Names opcodes) const {
  return std::ranges::find(opcodes, opcode) != opcodes.end();
}

bool Decoder::has(std::string_view modifier) {
  const auto found = std::ranges::find(modifiers_, modifier);
  if (found == modifiers_.end()) return false;
  modifiers_.erase(found);
  return true;
}

std::string_view Decoder::choose(Names modifiers) {
  const auto found = std::ranges::find_first_of(modifiers_, modifiers);
  if (found == modifiers_.end()) return {};
  const std::string_view chosen = *found;
  modifiers_.erase(found);
  return chosen;
}

void Decoder::ignore(Names modifiers) {
  for (const std::string_view modifier : modifiers) has(modifier);
}

void Decoder::ignore_all() {
  modifiers_.clear();
  operand_count_ = 0;
}

std::string_view Decoder::starting(std::string_view prefix) {
  for (const std::string_view modifier : modifiers_) {
    if (modifier.starts_with(prefix)) return choose({modifier}).substr(prefix.size());
  }
  return {};
}

const Type& Decoder::type() {
  for (const std::string_view modifier : modifiers_) {
    if (const Type* type = find_type(modifier)) {
      has(modifier);
      return *type;
    }
  }
  throw Unsupported{};
}

bool Decoder::is_float() const {
  for (const std::string_view modifier : modifiers_) {
    if (const Type* type = find_type(modifier)) return type->is_float();
  }
  return false;
}

Space Decoder::space() {
  const std::string_view name = choose({"global", "shared", "shared::cta", "shared::cluster",
                                        "local", "const", "param", "param::entry", "param::func"});
  if (name == "shared::cluster") return Space::cluster;
  return space_named(fmt::format(".{}", name.substr(0, name.find(':'))));
}

int Decoder::vector_size() {
  const std::string_view size = choose({"v2", "v4", "v8"});
  return size.empty() ? 1 : size[1] - '0';
}

void Decoder::ignore_cache_hints() {
  if (has("L2::cache_hint")) --operand_count_;
  ignore({"ca", "cg", "cs", "lu", "wb", "wt", "nc"});
  while (!starting("L1::").empty() || !starting("L2::").empty()) {
  }
}

const Operand& Decoder::operand(int i) {
  require(i >= 0 && i < operand_count_);
  taken_operands_ |= std::uint64_t{1} << i;
  return instruction.statement->operands[i];
}

Slot Decoder::source(const Operand& operand, const Type& type) {
  require(!operand.negated);
  if (operand.kind == Kind::integer || operand.kind == Kind::f32 || operand.kind == Kind::f64) {
    return constant(bits_as(type, operand));
  }
  require(operand.value == 0);
  const Slot slot = symbols_.slot_of(operand);
  instruction.reads.push_back(slot);
  return slot;
}

Slot Decoder::target(const Operand& operand) {
  if (operand.kind == Kind::sink) return discarded;
  require(operand.kind == Kind::reg);
  return instruction.writes.emplace_back(symbols_.slot_of(operand));
}

std::vector<Slot> Decoder::sources(int i, const Type& type) {
  if (operand(i).kind != Kind::vector) return {source(i, type)};
  std::vector<Slot> slots;
  for (const Operand& item : operand(i).items) slots.push_back(source(item, type));
  return slots;
}

std::vector<Slot> Decoder::targets(int i) {
  if (operand(i).kind != Kind::vector && operand(i).kind != Kind::pair) return {target(i)};
  std::vector<Slot> slots;
  for (const Operand& item : operand(i).items) slots.push_back(target(item));
  require(!slots.empty());
  return slots;
}

Slot Decoder::steering(const Operand& operand) {
  if (operand.kind == Kind::integer) return constant(operand.value);
  return instruction.steers.emplace_back(symbols_.slot_of(operand));
}

Slot Decoder::constant(std::uint64_t value) { return symbols_.constant(value); }

std::int64_t Decoder::immediate(int i) {
  require(operand(i).kind == Kind::integer);
  return static_cast<std::int64_t>(operand(i).value);
}

Predicate Decoder::predicate(const Operand& operand) {
  if (operand.kind == Kind::integer) return {always, operand.value != 0 ? 0 : all_lanes};
  require(operand.kind == Kind::reg);
  return {instruction.reads.emplace_back(symbols_.slot_of(operand)),
          operand.negated ? all_lanes : 0};
}

Address Decoder::address(int i, Space space) {
  require(operand(i).kind == Kind::address && !operand(i).items.empty());
  const Operand& base = operand(i).items.front();
  Address address{space, steering(base), base.kind == Kind::integer ? 0 : base.value};
  if (base.kind == Kind::reg) address.array = symbols_.arrays[base.index];
  const Variable* variable = variable_named(routine, base);
  if (variable != nullptr && variable->space == Space::shared) {
    address.space = Space::shared;
    if (!variable->external) address.array = variable;
  }
  return address;
}

bool Decoder::is_accumulator(const Operand& operand) const {
  return symbols_.is_accumulator(operand);
}

int Decoder::rank_after_branch_to(int label) const {
  const auto loop = symbols_.order.loop_ends.find(label);
  const bool back = symbols_.order.ranks[label] <= instruction.rank;
  if (!back) return -1;
  return loop == symbols_.order.loop_ends.end() ? instruction.rank : loop->second;
}

}  // namespace ladder::emulator
