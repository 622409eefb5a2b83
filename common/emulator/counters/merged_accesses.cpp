#include "common/emulator/counters/merged_accesses.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "common/emulator/machine/memory.hpp"
#include "common/emulator/machine/symbols.hpp"

namespace ladder::emulator {
namespace {

constexpr std::uint64_t widest_merge = 16;
constexpr std::size_t most_parts = 4;

/// What is known of a value's low bits: it leaves `rest` when it is divided by `step`.
struct Residue {
  std::uint64_t step = 1;
  std::uint64_t rest = 0;

  static Residue of(std::uint64_t step, std::uint64_t rest) {
    step = std::min(step, widest_merge);
    return {step, rest % step};
  }
  /// The largest power of two that is sure to divide the value.
  [[nodiscard]] std::uint64_t alignment() const { return (step | rest) & -(step | rest); }
  bool operator==(const Residue&) const = default;
};

Residue sum(Residue a, Residue b) { return Residue::of(std::min(a.step, b.step), a.rest + b.rest); }
Residue product(Residue a, Residue b) {
  return Residue::of(std::min(a.step * b.alignment(), b.step * a.alignment()), a.rest * b.rest);
}
Residue either(Residue a, Residue b) {
  return Residue::of(Residue{std::min(a.step, b.step), a.rest ^ b.rest}.alignment(), a.rest);
}

bool has_modifier(const Statement& statement, std::string_view modifier) {
  return std::ranges::find(statement.modifiers, modifier) != statement.modifiers.end();
}

/// Works out each register's residue, over all the statements that set it.
class Residues {
 public:
  explicit Residues(const Routine& routine)
      : routine_(routine), registers_(routine.body.register_bits.size()) {
    for (bool changed = true; std::exchange(changed, false);) {
      for (const Statement& statement : routine.body.statements) {
        if (statement.operands.empty() || statement.operands[0].kind == Operand::Kind::address)
          continue;
        const Operand& target = statement.operands[0];
        if (target.kind == Operand::Kind::reg) changed |= widen(target, result_of(statement));
        for (const Operand& item : target.items) changed |= widen(item, Residue{});
      }
    }
  }

  /// Returns nothing for a register that no statement has been seen to set yet.
  [[nodiscard]] std::optional<Residue> of(const Operand& operand) const {
    if (operand.kind == Operand::Kind::integer) return Residue::of(widest_merge, operand.value);
    if (operand.kind == Operand::Kind::reg) return registers_[operand.index];
    const Variable* array = variable_named(routine_, operand);
    if (array == nullptr || array->space != Space::shared) return Residue{};
    return Residue::of(widest_merge, array->external ? 0 : packed_offset(*array));
  }

 private:
  /// ptxas packs the static arrays in the order in which the text declares them.
  [[nodiscard]] std::uint64_t packed_offset(const Variable& array) const {
    std::vector<const Variable*> arrays = routine_.shared;
    std::ranges::sort(arrays, {}, [](const Variable* one) { return one->name.data(); });
    std::uint64_t end = 0;
    for (const Variable* one : arrays) {
      if (one == &array) break;
      if (!one->external) end = aligned_up(end, one->alignment) + one->bytes;
    }
    return aligned_up(end, array.alignment);
  }

  bool widen(const Operand& target, std::optional<Residue> value) {
    if (target.kind != Operand::Kind::reg || !value) return false;
    std::optional<Residue>& known = registers_[target.index];
    if (known) value = either(*known, *value);
    return std::exchange(known, value) != value;
  }

  [[nodiscard]] std::optional<Residue> result_of(const Statement& statement) const {
    const std::string_view opcode = statement.opcode;
    std::array<Residue, 3> in;
    for (std::size_t i = 1; i < std::min<std::size_t>(statement.operands.size(), 4); ++i) {
      const std::optional<Residue> known = of(statement.operands[i]);
      if (!known) return std::nullopt;
      in[i - 1] =
          sum(*known, Residue::of(widest_merge, statement.operands[i].kind == Operand::Kind::integer
                                                    ? 0
                                                    : statement.operands[i].value));
    }
    const auto [a, b, c] = in;
    if (has_modifier(statement, "hi")) return Residue{};
    if (opcode == "mov" || opcode == "cvt" || opcode == "cvta") return a;
    if (opcode == "add") return sum(a, b);
    if (opcode == "mul") return product(a, b);
    if (opcode == "mad") return sum(product(a, b), c);
    if (opcode == "selp") return either(a, b);
    if (opcode == "or") return Residue::of(std::min(a.step, b.step), a.rest | b.rest);
    if (opcode == "xor") return Residue::of(std::min(a.step, b.step), a.rest ^ b.rest);
    if (opcode == "and")
      return Residue::of(std::max({a.alignment(), b.alignment(), std::min(a.step, b.step)}),
                         a.rest & b.rest);
    if (opcode != "shl" || statement.operands.back().kind != Operand::Kind::integer)
      return Residue{};
    return product(a, Residue::of(widest_merge, std::uint64_t{1} << std::min<std::uint64_t>(
                                                    statement.operands.back().value, 8)));
  }

  const Routine& routine_;
  std::vector<std::optional<Residue>> registers_;
};

/// A Run is the loads, or the stores, that go through one register with nothing between them that
/// would stop ptxas from reordering them.
struct Run {
  Residue base;
  std::map<std::uint64_t, Instruction*> by_offset;

  void merge() {
    for (const std::uint64_t width : {widest_merge, widest_merge / 2}) {
      for (const auto& [offset, first] : by_offset) {
        if (base.step < width || (base.rest + offset) % width != 0) continue;
        std::vector<Instruction*> parts;
        std::uint64_t covered = 0;
        for (auto next = by_offset.find(offset); next != by_offset.end() && covered < width;
             next = by_offset.find(offset + covered)) {
          if (next->second->counted_bytes == 0) break;
          covered += parts.emplace_back(next->second)->counted_bytes;
        }
        if (covered != width || parts.size() > most_parts || parts[0]->counted_bytes == 1) continue;
        for (Instruction* part : parts) part->counted_bytes = 0;
        first->counted_bytes = width;
      }
    }
  }
};

}  // namespace

void merge_shared_accesses(Routine& routine) {
  if (routine.shared.empty()) return;
  const Residues residues(routine);
  using Key =
      std::tuple<bool, std::string_view, Slot, Mask>;  // Whether it stores, its base and its guard.
  std::map<Key, Run> runs;
  const auto end_runs = [&](const auto& ends) {
    for (auto run = runs.begin(); run != runs.end();) {
      if (ends(run->first)) run->second.merge();
      run = ends(run->first) ? runs.erase(run) : std::next(run);
    }
  };
  for (Instruction& instruction : routine.code) {
    const Statement& statement = *instruction.statement;
    constexpr std::array fences{"bar",  "barrier", "bra",   "brx",    "call",    "ret",
                                "atom", "red",     "fence", "membar", "mbarrier"};
    if (statement.labelled || std::ranges::count(fences, statement.opcode) != 0)
      end_runs([](const Key&) { return true; });
    const bool stores = statement.opcode == "st";
    if (instruction.counted_bytes != 0 && has_modifier(statement, "shared") &&
        !has_modifier(statement, "volatile")) {
      end_runs([&](const Key& key) { return std::get<bool>(key) != stores; });
      const Operand& base = statement.operands[stores ? 0 : 1].items[0];
      Run& run = runs[{stores, base.name, instruction.guard.slot, instruction.guard.flip}];
      run.base = residues.of(base).value_or(Residue{});
      run.by_offset.try_emplace(base.value, &instruction);
    }
    if (!statement.operands.empty() && statement.operands[0].kind == Operand::Kind::reg) {
      end_runs([&](const Key& key) {
        return std::get<std::string_view>(key) == statement.operands[0].name;
      });
    }
  }
}

}  // namespace ladder::emulator
