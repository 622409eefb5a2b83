#include "common/emulator/machine/program.hpp"

#include <fmt/core.h>

#include "common/emulator/counters/merged_accesses.hpp"
#include "common/emulator/emulator.hpp"
#include "common/emulator/machine/decoder.hpp"

namespace ladder::emulator {
namespace {

constexpr int function_spacing = 16;

std::vector<const Instruction*>& all_instructions() {
  static auto* const instructions = new std::vector<const Instruction*>;
  return *instructions;
}

template <typename T>
void add_once(std::vector<T>& items, T item) {
  if (std::ranges::find(items, item) == items.end()) items.push_back(item);
}

/// Leaves a gap after each array, so that a small overrun is out of bounds. A large array starts on
/// 1024 bytes whatever it asks for, as the first array does on a GPU: swizzled tiles rely on that.
void lay_out_shared_memory(Kernel& kernel) {
  constexpr std::uint64_t gap = 128;
  constexpr std::uint64_t large = 1024;
  std::vector<const Variable*> arrays;
  for (const Routine* routine : kernel.routines) {
    for (const Variable* array : routine->shared) {
      if (!array->external) add_once(arrays, array);
    }
  }
  std::uint64_t end = reserved_shared_bytes;
  std::uint64_t packed = 0;
  for (const Variable* array : arrays) {
    const std::uint64_t alignment = std::max(array->alignment, array->bytes >= large ? large : gap);
    const std::uint64_t offset = aligned_up(end + gap, alignment);
    kernel.shared.push_back({array, static_cast<std::uint32_t>(offset)});
    end = offset + array->bytes;
    packed = aligned_up(packed, array->alignment) + array->bytes;
  }
  kernel.dynamic_shared_at = aligned_up(end + gap, large);
  kernel.static_shared_bytes = std::min<std::uint64_t>(packed, UINT32_MAX);
}

/// ptxas ignores `setmaxnreg` unless the kernel fixes its count of registers, by `maxnreg` or by
/// both numbers of `__launch_bounds__`.
int entry_registers(const Kernel& kernel) {
  constexpr std::uint64_t registers_of_an_sm = 1 << 16;
  std::uint64_t limit = kernel.directive("maxnreg");
  const std::uint64_t threads = std::max(kernel.directive("maxntid"), kernel.directive("reqntid"));
  const std::uint64_t resident = aligned_up(threads, 128) * kernel.directive("minnctapersm");
  if (limit == 0 && resident != 0) limit = registers_of_an_sm / resident;
  return static_cast<int>(std::min<std::uint64_t>(limit / 8 * 8, kernel.entry->most_registers));
}

}  // namespace

std::uint32_t Kernel::shared_offset(const Variable& variable) const {
  const auto found = std::ranges::find(shared, &variable, &SharedArray::variable);
  return found == shared.end() ? dynamic_shared_at : found->offset;
}

std::uint64_t Kernel::directive(std::string_view name) const {
  const auto found = entry->function->directives.find(name);
  if (found == entry->function->directives.end()) return 0;
  std::uint64_t product = 1;
  for (const std::uint64_t value : found->second) product *= value;
  return product;
}

const Kernel& Program::kernel(std::string_view name) {
  if (const auto known = kernels_.find(name); known != kernels_.end()) return known->second;
  const auto function = module_.functions.find(name);
  if (function == module_.functions.end()) {
    throw SyntaxError(fmt::format("the PTX has no kernel {}", name));
  }
  Kernel kernel;
  kernel.entry = &routine(function->second);
  kernel.routines = {kernel.entry};
  for (std::size_t i = 0; i < kernel.routines.size(); ++i) {
    for (const Function* callee : kernel.routines[i]->callees) {
      add_once(kernel.routines, &routine(*callee));
    }
  }
  lay_out_shared_memory(kernel);
  kernel.entry_registers = entry_registers(kernel);
  return kernels_[function->first] = std::move(kernel);
}

const Routine& Program::routine(const Function& function) {
  if (const auto known = routines_.find(function.name); known != routines_.end()) {
    return known->second;
  }
  Body body = read_body(module_, function);
  Routine& routine = routines_[function.name];
  routine.program = this;
  routine.function = &function;
  routine.body = std::move(body);
  decode(routine);
  merge_shared_accesses(routine);
  for (Instruction& instruction : routine.code) {
    instruction.id = all_instructions().size();
    all_instructions().push_back(&instruction);
  }
  return routine;
}

Region& Program::variable(std::string_view name) {
  if (const auto known = variables_.find(name); known != variables_.end()) return *known->second;
  const auto declared = module_.variables.find(name);
  if (declared == module_.variables.end()) {
    throw SyntaxError(fmt::format("the PTX has no variable {}", name));
  }
  const Variable& variable = declared->second;
  Region* region = allocate(variable.space == Space::constant ? Region::Kind::constant
                            : variable.managed                ? Region::Kind::managed
                                                              : Region::Kind::device,
                            variable.bytes);
  if (region == nullptr) throw Lack(fmt::format("the emulator has no room for {}", name));
  region->variable = &variable;
  variables_[variable.name] = region;
  std::memset(region->data, 0, variable.bytes);
  std::ranges::copy(variable.initial, reinterpret_cast<std::uint8_t*>(region->data));
  for (const auto& [offset, symbol] : variable.pointers) {
    std::uint64_t pointer = 0;
    std::memcpy(&pointer, region->data + offset, sizeof pointer);
    pointer += address_of(symbol);
    std::memcpy(region->data + offset, &pointer, sizeof pointer);
  }
  return *region;
}

std::uint64_t Program::address_of(std::string_view name) {
  const auto function = module_.functions.find(name);
  if (function == module_.functions.end()) return variable(name).address;
  add_once<const Function*>(addressed_, &function->second);
  return function_window +
         function_spacing * (std::ranges::find(addressed_, &function->second) - addressed_.begin());
}

const Function* Program::function_at(std::uint64_t address) const {
  const std::uint64_t number = (address - function_window) / function_spacing;
  return address % function_spacing == 0 && number < addressed_.size() ? addressed_[number]
                                                                       : nullptr;
}

const Instruction& instruction_numbered(std::uint32_t id) { return *all_instructions()[id]; }

}  // namespace ladder::emulator
