/// @file
/// `cvt`, between any two of the integer and floating-point types.

#include <cmath>

#include "common/emulator/instructions/numbers.hpp"

namespace ladder::emulator {
namespace {

/// Returns the integer of this type that is nearest to a whole value.
u64 clamped_to(const Type& type, long double value) {
  const u64 largest = low_bits(type.bits - (type.is_signed() ? 1 : 0));
  const long double lowest = type.is_signed() ? -1.0L - largest : 0;
  value = std::clamp<long double>(value, lowest, largest);
  return value < 0 ? static_cast<u64>(static_cast<s64>(value)) : static_cast<u64>(value);
}

/// A long double holds any 64-bit integer exactly.
long double integer_value(const Type& type, u64 bits) {
  const u64 wide = Widen(type)(bits);
  return type.is_signed() ? static_cast<long double>(static_cast<s64>(wide)) : wide;
}

/// Rounds a 64-bit integer to a double. If that is only a step towards a narrower format, an
/// inexact result is made odd, so that the second rounding still sees which side of a tie it is on.
double integer_as_double(long double exact, Format format, Rounding rounding) {
  const auto nearest = static_cast<double>(exact);
  if (nearest == exact) return nearest;
  const double other = std::nextafter(nearest, exact > nearest ? INFINITY : -INFINITY);
  if (format != Format::f64) return std::bit_cast<u64>(nearest) % 2 != 0 ? nearest : other;
  if (rounding == Rounding::nearest_even) return nearest;
  const bool down = rounding == Rounding::down || (rounding == Rounding::to_zero && exact > 0);
  return down ? std::min(nearest, other) : std::max(nearest, other);
}

/// Takes `.rni`, `.rzi`, `.rmi` or `.rpi`, which round to a whole number.
double (*take_whole_rounding(Decoder& d))(double) {
  if (d.has("rni")) return [](double x) { return std::nearbyint(x); };
  if (d.has("rzi")) return [](double x) { return std::trunc(x); };
  if (d.has("rmi")) return [](double x) { return std::floor(x); };
  if (d.has("rpi")) return [](double x) { return std::ceil(x); };
  return [](double x) { return x; };
}

}  // namespace

Action decode_convert(Decoder& d) {
  if (d.opcode != "cvt") return {};
  const Type& to = d.type();
  const Type& from = d.type();
  const bool saturates = d.has("sat");
  if (!to.is_float() && !from.is_float()) {
    if (saturates) {
      return each_lane(d, from, 1,
                       [=](Values v) { return clamped_to(to, integer_value(from, v.a)); });
    }
    return lanewise<u64>(d, from,
                         [in = Widen(from), out = Widen(to)](u64 a) { return out(in(a)); });
  }

  const Rounding rounding = take_rounding(d);
  const auto make_whole = take_whole_rounding(d);
  const bool flushes = d.has("ftz");
  const bool finite = d.has("satfinite");
  const bool rectifies = d.has("relu");
  const auto one_number = [=](u64 code) {
    double value = from.is_float()
                       ? make_whole(flushes && from.format == Format::f32
                                        ? flushed(from.format, value_of(from.format, code))
                                        : value_of(from.format, code))
                       : integer_as_double(integer_value(from, code), to.format, rounding);
    if (!to.is_float()) {
      if (!std::isnan(value)) return clamped_to(to, value);
      return to.bits == 64 || from.bits == 64 ? u64{1} << (to.bits - 1) : 0;
    }
    if (saturates) value = saturated(value);
    if (rectifies && value <= 0) value = 0;
    if (flushes && to.format == Format::f32) value = flushed(to.format, value);
    return code_of(to.format, value, rounding, finite);
  };
  if (to.packed == 1) return each_lane(d, from, 1, [=](Values v) { return one_number(v.a); });
  // Of two operands, the first goes to the upper half of the pair.
  return each_lane(d, from, 2 / from.packed, [=](Values v) {
    const bool packed = from.packed == 2;
    return one_number(packed ? v.a >> from.element_bits() : v.a) << to.element_bits() |
           one_number(packed ? v.a : v.b);
  });
}

}  // namespace ladder::emulator
