/// @file
/// A Program is one PTX module, with its variables in memory. It decodes functions on demand.
#pragma once

#include "common/emulator/machine/memory.hpp"
#include "common/emulator/machine/routine.hpp"

namespace ladder::emulator {

struct Kernel {
  struct SharedArray {
    const Variable* variable;
    std::uint32_t offset;
  };

  const Routine* entry = nullptr;
  std::vector<const Routine*> routines;  ///< The entry, and all that it may call.
  std::vector<SharedArray> shared;       ///< Its static arrays, with gaps between them.
  std::uint32_t dynamic_shared_at = 0;
  std::uint32_t static_shared_bytes = 0;  ///< Without the gaps.
  /// The registers that a thread starts with, if the kernel fixes that for `setmaxnreg`, or else 0.
  int entry_registers = 0;

  [[nodiscard]] std::uint32_t shared_offset(const Variable& variable) const;
  /// The product of a directive's values, such as `maxntid`'s, or 0 if the kernel has none.
  [[nodiscard]] std::uint64_t directive(std::string_view name) const;
};

class Program {
 public:
  /// The text must outlive the program.
  explicit Program(std::string_view ptx) : module_(read_module(ptx)) {}

  [[nodiscard]] const Module& module() const { return module_; }
  const Kernel& kernel(std::string_view name);
  const Routine& routine(const Function& function);

  /// Returns the memory of a `.global` or `.const` variable, which is allocated at its first use.
  Region& variable(std::string_view name);
  /// Returns the address of such a variable, or of a function.
  std::uint64_t address_of(std::string_view name);
  [[nodiscard]] const Function* function_at(std::uint64_t address) const;

 private:
  Module module_;
  std::map<std::string_view, Region*> variables_;
  std::map<std::string_view, Routine> routines_;
  std::map<std::string_view, Kernel> kernels_;
  std::vector<const Function*> addressed_;
};

/// Returns the instruction that has this `Instruction::id`.
const Instruction& instruction_numbered(std::uint32_t id);

}  // namespace ladder::emulator
