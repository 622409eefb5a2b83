/// @file
/// While a routine is decoded, Symbols gives each register, constant and variable a slot.
#pragma once

#include "common/emulator/machine/path_order.hpp"
#include "common/emulator/machine/routine.hpp"

namespace ladder::emulator {

class Symbols {
 public:
  explicit Symbols(Routine& routine);

  /// Returns the slot that holds a register's value, or a variable's or function's address.
  Slot slot_of(const Operand& operand);
  Slot constant(std::uint64_t value);
  /// Says whether an operand is a register of some `wgmma`'s accumulator.
  [[nodiscard]] bool is_accumulator(const Operand& operand) const;
  /// Frees the slots of the temporaries that no statement after this one uses.
  void finish_statement(int index);

  const PathOrder order;
  /// For each register, the static shared array that it is sure to point into, or null.
  const std::vector<const Variable*> arrays;

 private:
  /// nvcc makes a new register for nearly every result, so a kernel has thousands. Those that live
  /// within one straight run of statements share slots, which keeps a frame in the host's cache.
  struct Life {
    int first = -1;
    int last = -1;
    bool temporary = false;
    bool accumulator = false;
    Slot slot = always;
  };

  void find_temporaries();
  Slot add_slot(std::uint64_t value);
  Slot register_slot(int index);
  Slot bind(const void* key, decltype(Binding::value) value);
  Slot variable_slot(const Variable& variable, std::uint64_t offset, bool kernel_parameter);

  Routine& routine_;
  std::vector<Life> lives_;
  std::vector<int> in_use_;
  std::array<std::vector<Slot>, 2> free_;  ///< For values, and for predicates.
  std::map<std::uint64_t, Slot> constants_;
  std::map<const void*, Slot> bound_;
};

/// Returns the variable that an operand names, in the function or in its module, or null.
const Variable* variable_named(const Routine& routine, const Operand& operand);

}  // namespace ladder::emulator
