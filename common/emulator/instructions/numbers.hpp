/// @file
/// The floating-point formats. A double holds any value of any of them exactly.
#pragma once

#include "common/emulator/instructions/lanewise.hpp"

namespace ladder::emulator {

enum class Rounding : std::uint8_t { nearest_even, nearest_away, to_zero, down, up };

/// Takes `.rn`, `.rna`, `.rz`, `.rm` or `.rp`. The first is the default.
Rounding take_rounding(Decoder& d);

/// Returns the value of the number in the low bits of `code`.
double value_of(Format format, u64 code);

/// Rounds a value to a format. `finite` turns an overflow into the largest number, as `.satfinite`
/// asks.
u64 code_of(Format format, double value, Rounding rounding = Rounding::nearest_even,
            bool finite = false);

/// Replaces a subnormal number by zero, as `.ftz` asks.
double flushed(Format format, double value);

/// Clamps a result to [0, 1], as `.sat` asks. NaN becomes 0.
constexpr double saturated(double value) { return value > 1 ? 1 : value > 0 ? value : 0; }

}  // namespace ladder::emulator
