#include "common/emulator/instructions/numbers.hpp"

#include <cmath>

namespace ladder::emulator {
namespace {

struct Encoding {
  int exponent_bits;
  int mantissa_bits;
  int unused_bits = 0;       ///< tf32 is the upper 19 bits of a float.
  bool has_infinity = true;  ///< e4m3 uses those codes for numbers, and keeps only one NaN.

  [[nodiscard]] int least_exponent() const { return 2 - (1 << (exponent_bits - 1)); }
  [[nodiscard]] u64 nan() const { return low_bits(exponent_bits + mantissa_bits); }
  [[nodiscard]] u64 largest() const { return nan() - (has_infinity ? u64{1} << mantissa_bits : 1); }
};

Encoding encoding_of(Format format) {
  switch (format) {
    case Format::f32:
      return {8, 23};
    case Format::tf32:
      return {8, 10, 13};
    case Format::f16:
      return {5, 10};
    case Format::bf16:
      return {8, 7};
    case Format::e4m3:
      return {4, 3, 0, false};
    case Format::e5m2:
      return {5, 2};
    default:
      return {11, 52};
  }
}

double power_of_two(int exponent) { return std::bit_cast<double>(u64(exponent + 1023) << 52); }

}  // namespace

Rounding take_rounding(Decoder& d) {
  if (d.has("rna")) return Rounding::nearest_away;
  if (d.has("rz")) return Rounding::to_zero;
  if (d.has("rm")) return Rounding::down;
  if (d.has("rp")) return Rounding::up;
  d.has("rn");
  return Rounding::nearest_even;
}

double value_of(Format format, u64 code) {
  if (format == Format::f64) return std::bit_cast<double>(code);
  if (format == Format::f32) return std::bit_cast<float>(static_cast<u32>(code));
  const Encoding e = encoding_of(format);
  code >>= e.unused_bits;
  const u64 magnitude = code & e.nan();
  const double sign = (code & (e.nan() + 1)) != 0 ? -1 : 1;
  if (magnitude > e.largest())
    return e.has_infinity && magnitude == e.largest() + 1 ? sign * INFINITY : NAN;
  // A subnormal number has no leading one, and the exponent of the smallest normal number.
  const int steps = std::max(static_cast<int>(magnitude >> e.mantissa_bits) - 1, 0);
  const u64 significand = magnitude - (u64(steps) << e.mantissa_bits);
  return sign * significand * power_of_two(e.least_exponent() + steps - e.mantissa_bits);
}

u64 code_of(Format format, double value, Rounding rounding, bool finite) {
  if (format == Format::f64) return std::bit_cast<u64>(value);
  const Encoding e = encoding_of(format);
  if (std::isnan(value)) return e.nan() << e.unused_bits;
  const bool negative = std::signbit(value);
  const u64 bits = std::bit_cast<u64>(std::abs(value));
  const int steps = static_cast<int>(bits >> 52) - 1023 - e.least_exponent();
  const u64 significand = bits == 0 ? 0 : (bits & low_bits(52)) | u64{1} << 52;
  const int dropped = std::min(52 - e.mantissa_bits + std::max(-steps, 0), 63);
  const u64 rest = significand & low_bits(dropped);
  const u64 half = u64{1} << (dropped - 1);
  u64 code = (u64(std::max(steps, 0)) << e.mantissa_bits) + (significand >> dropped);

  const bool to_nearest = rounding <= Rounding::nearest_away;
  const bool outwards = rounding == (negative ? Rounding::down : Rounding::up);
  const bool tie_goes_up = rounding == Rounding::nearest_away || code % 2 != 0;
  if (to_nearest ? rest > half || (rest == half && tie_goes_up) : outwards && rest != 0) ++code;
  if (code > e.largest()) {
    code = e.largest() + (!finite && (to_nearest || outwards || std::isinf(value)) ? 1 : 0);
  }
  return (code | (negative ? e.nan() + 1 : 0)) << e.unused_bits;
}

double flushed(Format format, double value) {
  const bool tiny = std::abs(value) < power_of_two(encoding_of(format).least_exponent());
  return tiny ? std::copysign(0.0, value) : value;
}

}  // namespace ladder::emulator
