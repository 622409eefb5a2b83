/// @file
/// Decoding turns a statement of PTX into an Action. Each family in instructions/ does that for its
/// own opcodes, by taking modifiers and operands from a Decoder.
///
/// An instruction is lacking if any of its modifiers or operands is left over. So the emulator
/// never runs a form that it does not know as if it were one that it does.
#pragma once

#include <initializer_list>

#include "common/emulator/machine/access.hpp"
#include "common/emulator/machine/state.hpp"

namespace ladder::emulator {

class Symbols;

/// Fills in a routine whose body has been read.
void decode(Routine& routine);

/// A family throws this, or calls `require`, at a form of its instruction that it lacks.
struct Unsupported : std::exception {};

inline void require(bool supported) {
  if (!supported) throw Unsupported{};
}

class Decoder {
 public:
  using Names = std::initializer_list<std::string_view>;

  Decoder(Routine& decoded, Symbols& symbols, Instruction& result);

  Routine& routine;
  Instruction& instruction;
  const std::string_view opcode;

  /// Takes a modifier if the statement has it.
  bool has(std::string_view modifier);
  /// Takes the first of these that the statement has, and returns it, or returns "".
  std::string_view choose(Names modifiers);
  /// Takes all of these, which make no difference to the emulator.
  void ignore(Names modifiers);
  /// Takes every modifier and operand, for an instruction that is only a hint.
  void ignore_all();
  /// Takes the modifier that starts so, and returns the rest of it, or returns "".
  std::string_view starting(std::string_view prefix);
  /// Takes the next modifier that names a type.
  const Type& type();
  /// Says whether the next such modifier is a floating-point type, without taking it.
  [[nodiscard]] bool is_float() const;
  /// Takes the next modifier that names a state space.
  Space space();
  /// Takes `.v2`, `.v4` or `.v8`.
  int vector_size();
  /// Takes the hints to the caches, and the operand that `.L2::cache_hint` adds at the end.
  void ignore_cache_hints();

  /// Says whether the opcode is one of these.
  [[nodiscard]] bool is(Names opcodes) const;
  [[nodiscard]] int operand_count() const { return operand_count_; }
  const Operand& operand(int i);
  Slot source(const Operand& operand, const Type& type = b64);
  Slot source(int i, const Type& type = b64) { return source(operand(i), type); }
  Slot target(const Operand& operand);
  Slot target(int i) { return target(operand(i)); }
  /// These take a vector, a pair, or one operand alone.
  std::vector<Slot> sources(int i, const Type& type = b64);
  std::vector<Slot> targets(int i);
  /// As `source`, for a value that chooses an address or a branch.
  Slot steering(const Operand& operand);
  Slot constant(std::uint64_t value);
  std::int64_t immediate(int i);
  Predicate predicate(const Operand& operand);
  Predicate predicate(int i) { return predicate(operand(i)); }
  Address address(int i, Space space);

  /// Says whether an operand is a register of some `wgmma`'s accumulator.
  [[nodiscard]] bool is_accumulator(const Operand& operand) const;
  /// The rank for lanes that branch back from here, or -1 if the label lies ahead.
  [[nodiscard]] int rank_after_branch_to(int label) const;
  [[nodiscard]] bool finished() const;

 private:
  Symbols& symbols_;
  std::vector<std::string_view> modifiers_;
  int operand_count_;
  std::uint64_t taken_operands_ = 0;
};

/// Returns a statement's opcode and modifiers, as they were written.
std::string spelling(const Statement& statement);

}  // namespace ladder::emulator
