#include "common/emulator/machine/symbols.hpp"

#include "common/emulator/checks/array_bounds.hpp"
#include "common/emulator/machine/decoder.hpp"
#include "common/emulator/machine/program.hpp"
#include "common/emulator/machine/special_registers.hpp"

namespace ladder::emulator {
namespace {

template <typename Visit>
void for_each_register(const Operand& operand, const Visit& visit) {
  if (operand.kind == Operand::Kind::reg) visit(operand.index);
  for (const Operand& item : operand.items) for_each_register(item, visit);
}

bool is_kernel_parameter(const Routine& routine, std::size_t variable) {
  return routine.function->is_kernel && variable < routine.function->parameters.size();
}

/// A device function's parameters, and the arguments of a call, lie on the stack with local arrays.
void lay_out_variables(Routine& routine) {
  for (std::size_t i = 0; i < routine.body.variables.size(); ++i) {
    const Variable& variable = routine.body.variables[i];
    std::uint64_t& end =
        is_kernel_parameter(routine, i) ? routine.parameter_bytes : routine.stack_bytes;
    routine.offsets.push_back(aligned_up(end, variable.alignment));
    if (variable.space != Space::shared) end = routine.offsets.back() + variable.bytes;
  }
}

}  // namespace

const Variable* variable_named(const Routine& routine, const Operand& operand) {
  if (operand.kind == Operand::Kind::variable) return &routine.body.variables[operand.index];
  if (operand.kind != Operand::Kind::name) return nullptr;
  const auto& variables = routine.program->module().variables;
  const auto found = variables.find(operand.name);
  return found == variables.end() ? nullptr : &found->second;
}

Symbols::Symbols(Routine& routine)
    : order(routine.body), arrays(find_shared_arrays(routine)), routine_(routine) {
  add_slot(~std::uint64_t{0});  // `always`
  add_slot(0);                  // `discarded`
  lay_out_variables(routine);
  find_temporaries();
}

void Symbols::find_temporaries() {
  lives_.resize(routine_.body.register_bits.size());
  int run_start = 0;
  for (int i = 0; const Statement& statement : routine_.body.statements) {
    if (statement.labelled) run_start = i;
    const auto mention = [&](bool defines) {
      return [&, defines](int index) {
        Life& life = lives_[index];
        if (life.first < 0) life = {.first = i, .temporary = defines};
        // A `wgmma` writes its accumulators long after its statement.
        life.accumulator |= defines && statement.opcode == "wgmma";
        if (life.first < run_start || statement.opcode == "wgmma") life.temporary = false;
        life.last = i;
      };
    };
    for_each_register(statement.guard, mention(false));
    for (std::size_t place = statement.operands.size(); place-- > 0;) {
      const Operand& operand = statement.operands[place];
      for_each_register(operand, mention(place == 0 && operand.kind != Operand::Kind::address &&
                                         statement.guard.kind == Operand::Kind::sink));
    }
    ++i;
  }
}

Slot Symbols::add_slot(std::uint64_t value) {
  routine_.image.emplace_back().assign(all_lanes, [=](int) { return value; });
  return routine_.image.size() - 1;
}

Slot Symbols::constant(std::uint64_t value) {
  const auto [known, is_new] = constants_.try_emplace(value);
  if (is_new) known->second = add_slot(value);
  return known->second;
}

Slot Symbols::register_slot(int index) {
  const int bits = routine_.body.register_bits[index];
  require(bits != 0);
  Life& life = lives_[index];
  if (life.slot != always) return life.slot;
  if (life.temporary) in_use_.push_back(index);
  std::vector<Slot>& free = free_[bits == 1 ? 1 : 0];
  if (!life.temporary || free.empty()) return life.slot = add_slot(poison_bits);
  life.slot = free.back();
  free.pop_back();
  return life.slot;
}

bool Symbols::is_accumulator(const Operand& operand) const {
  return operand.kind == Operand::Kind::reg && lives_[operand.index].accumulator;
}

void Symbols::finish_statement(int index) {
  std::erase_if(in_use_, [&](int used) {
    if (lives_[used].last > index) return false;
    free_[routine_.body.register_bits[used] == 1 ? 1 : 0].push_back(lives_[used].slot);
    return true;
  });
}

Slot Symbols::bind(const void* key, decltype(Binding::value) value) {
  const auto [known, is_new] = bound_.try_emplace(key);
  if (is_new) {
    known->second = add_slot(0);
    routine_.bindings.push_back({known->second, std::move(value)});
  }
  return known->second;
}

Slot Symbols::variable_slot(const Variable& variable, std::uint64_t offset, bool kernel_parameter) {
  if (kernel_parameter) return constant(parameter_window + offset);
  if (variable.space == Space::shared) {
    if (!bound_.contains(&variable)) routine_.shared.push_back(&variable);
    return bind(&variable, [&variable](const Warp& warp, const Frame&, int) -> std::uint64_t {
      return warp.block->rank << rank_shift | warp.launch().kernel->shared_offset(variable);
    });
  }
  if (variable.space == Space::local || variable.space == Space::param) {
    return bind(&variable, [offset](const Warp&, const Frame& frame, int) {
      return stack_start + frame.stack_at + offset;
    });
  }
  require(!variable.external && routine_.program->module().variables.contains(variable.name));
  return constant(routine_.program->address_of(variable.name));
}

Slot Symbols::slot_of(const Operand& operand) {
  if (operand.kind == Operand::Kind::reg) {
    require(operand.part.empty());
    return register_slot(operand.index);
  }
  if (const Variable* variable = variable_named(routine_, operand)) {
    const bool own = operand.kind == Operand::Kind::variable;
    return variable_slot(*variable, own ? routine_.offsets[operand.index] : 0,
                         own && is_kernel_parameter(routine_, operand.index));
  }
  require(operand.kind == Operand::Kind::name);
  if (routine_.program->module().functions.contains(operand.name)) {
    return constant(routine_.program->address_of(operand.name));
  }
  const SpecialRegister* special = find_special_register(operand.name);
  const int axis = operand.part.empty() ? 0 : operand.part.back() - 'x';
  require(special != nullptr && axis >= 0 && axis < 3);
  return bind(&special->name[axis], [special, axis](const Warp& warp, const Frame&, int lane) {
    return special->value({warp, warp.launch(), lane, axis});
  });
}

}  // namespace ladder::emulator
