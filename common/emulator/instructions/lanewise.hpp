/// @file
/// Most instructions compute each lane's result from that lane's operands. These helpers turn the
/// formula for one lane into an Action.
#pragma once

#include <utility>

#include "common/emulator/instructions/families.hpp"

namespace ladder::emulator {

using u32 = std::uint32_t;
using s32 = std::int32_t;
using u64 = std::uint64_t;
using s64 = std::int64_t;

constexpr u64 low_bits(u64 count) { return count >= 64 ? ~u64{0} : (u64{1} << count) - 1; }

/// A Widen extends a value of some type to 64 bits, with its sign if the type has one.
struct Widen {
  explicit constexpr Widen(const Type& type)
      : mask(low_bits(type.bits)), sign(type.is_signed() ? u64{1} << (type.bits - 1) : 0) {}
  constexpr u64 operator()(u64 value) const { return ((value & mask) ^ sign) - sign; }

  u64 mask;
  u64 sign;
};

/// Operand 0 becomes `formula` of the operands after it, which are read as the types `In`. The
/// formula runs for all 32 lanes at once, so it must be safe for any values.
template <typename... In, typename Formula>
Action lanewise(Decoder& d, const Type& type, Formula formula) {
  return [&]<std::size_t... i>(std::index_sequence<i...>) -> Action {
    const std::array<Slot, sizeof...(In)> from{d.source(i + 1, type)...};
    return [formula, from, to = d.target(0)](Warp& warp, Mask lanes) {
      const Register* const registers = warp.registers;
      warp[to].assign(
          lanes, [&](int lane) { return formula(registers[from[i]].template get<In>(lane)...); });
    };
  }(std::index_sequence_for<In...>{});
}

/// The same for a formula that suits both widths. A type of 16 bits is computed in 32.
template <int operands, typename Formula>
Action lanewise_unsigned(Decoder& d, const Type& type, Formula formula) {
  const auto as = [&]<typename T>(T) {
    if constexpr (operands == 1) return lanewise<T>(d, type, formula);
    if constexpr (operands == 2) return lanewise<T, T>(d, type, formula);
    if constexpr (operands == 3) return lanewise<T, T, T>(d, type, formula);
  };
  return type.bits == 64 ? as(u64{}) : as(u32{});
}

/// The operands of one lane, as they lie in their registers.
struct Values {
  u64 a, b, c, d;
};

/// The same for a rarer instruction, one lane at a time. This is slower to run, and quicker to
/// compile.
Action each_lane(Decoder& d, const Type& type, int operands, std::function<u64(Values)> formula);

}  // namespace ladder::emulator
