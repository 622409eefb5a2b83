/// @file
/// A Routine is a kernel or a device function, decoded and ready to run.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "common/emulator/counters/counts.hpp"
#include "common/emulator/machine/lanes.hpp"
#include "common/emulator/reader/module.hpp"

namespace ladder::emulator {

class Program;
struct Frame;
struct Routine;
struct Warp;

/// An operand is the number of a Register in the frame. Constants and `%tid.x` have slots too.
using Slot = std::uint32_t;
constexpr Slot always = 0;     ///< A predicate that is true in every lane.
constexpr Slot discarded = 1;  ///< Where a result named `_` goes.

/// A predicate operand, `p` or `!p`.
struct Predicate {
  Slot slot = always;
  Mask flip = 0;
};

/// An Action is what an instruction does, for those lanes of a warp that run it.
using Action = std::function<void(Warp& warp, Mask lanes)>;

struct Instruction {
  Action run;
  Predicate guard;
  bool labelled = false;  ///< Lanes that took different branches can come together here.
  /// An `.aligned` instruction waits until all of the warp's lanes have reached it.
  bool whole_warp = false;
  /// Most results depend on all operands. An instruction for which that is untrue sets this, and
  /// passes on taints itself (checks/unwritten.hpp).
  bool own_taints = false;
  int rank = 0;   ///< Lanes at a lower rank run first (path_order.hpp).
  int flops = 0;  ///< In each lane.
  /// The width that an `ld` or `st` is counted with. It is 0 if a neighbour's count includes it.
  std::uint32_t counted_bytes = 0;
  std::uint32_t id = 0;
  const Routine* routine = nullptr;
  const Statement* statement = nullptr;
  std::vector<Slot> reads;
  std::vector<Slot> writes;
  std::vector<Slot> steers;  ///< The operands that choose an address or a branch.
};

/// A Binding fills a slot when a frame is made, for a special register or a variable's address.
struct Binding {
  Slot slot;
  std::function<std::uint64_t(const Warp& warp, const Frame& frame, int lane)> value;
};

struct Routine {
  Program* program = nullptr;
  const Function* function = nullptr;
  Body body;
  std::vector<Instruction> code;  ///< One for each statement.
  std::vector<Register> image;    ///< A new frame's registers: constants, and poison.
  std::vector<Binding> bindings;
  /// Where each of the body's variables lies: in the frame's part of the stack, or among a kernel's
  /// parameters.
  std::vector<std::uint64_t> offsets;
  std::uint64_t stack_bytes = 0;
  std::uint64_t parameter_bytes = 0;
  std::vector<const Variable*> shared;  ///< The shared arrays that it names.
  std::vector<const Function*> callees;
  int most_registers = 0;  ///< The largest count that a `setmaxnreg` asks for.

  mutable std::vector<Counts> counts;                   ///< For each instruction.
  mutable std::vector<std::vector<Register>> recycled;  ///< From frames that have ended.
};

/// A Taint says in which lanes a register's value came from shared memory that nobody had written,
/// and from which read.
struct Taint {
  Mask lanes = 0;
  PerLane<std::uint32_t> origin{};
};

/// A Frame holds the registers of one call of a routine, for the lanes that made the call together.
struct Frame {
  Frame(const Routine& called, Warp& warp, std::shared_ptr<Frame> from);
  Frame(const Frame&) = delete;
  Frame& operator=(const Frame&) = delete;
  ~Frame();

  const Routine& routine;
  std::shared_ptr<Frame> caller;
  const Instruction* call = nullptr;
  int depth = 0;
  std::uint64_t stack_at = 0;
  std::uint64_t result_at = 0;  ///< Where on the stack the caller wants the result.
  std::vector<Register> registers;
  std::vector<Taint> taints;  ///< Empty until one of the registers is tainted.
};

}  // namespace ladder::emulator
