/// @file
/// Floating-point arithmetic, in fp64, fp32, fp16 and bf16.
///
/// An `.approx` instruction gets the correctly rounded result, so its last bits can differ from a
/// GPU's. So can those of a `mul` and an `add` without `.rn`, which ptxas may fuse.

#include <cfenv>
#include <cmath>

#include "common/emulator/instructions/numbers.hpp"

namespace ladder::emulator {
namespace {

/// A NaN loses to a number, and -0 is less than +0.
double least(double a, double b) {
  return std::isnan(b) || a < b || (a == b && std::signbit(a)) ? a : b;
}

/// Returns a·b + c for a type that is narrower than a double, in which the product is exact. An
/// inexact sum is made odd, so that rounding it to that type does not take it for a tie.
double narrow_fma(double a, double b, double c) {
  const auto [small, large] =
      std::minmax({a * b, c}, [](double x, double y) { return std::abs(x) < std::abs(y); });
  const double sum = a * b + c;
  const double lost = small - (sum - large);
  const bool stays = !std::isfinite(sum) || lost == 0 || std::bit_cast<u64>(sum) % 2 != 0;
  return stays ? sum : std::nextafter(sum, lost * INFINITY);
}

struct Operation {
  std::string_view opcode;
  int operands;
  int flops;
  double (*formula)(double a, double b, double c);
};

using D = double;
// clang-format off
constexpr auto float_operations = std::to_array<Operation>({
    {"add",      2, 1, [](D a, D b, D) { return a + b; }},
    {"sub",      2, 1, [](D a, D b, D) { return a - b; }},
    {"mul",      2, 1, [](D a, D b, D) { return a * b; }},
    {"fma",      3, 2, [](D a, D b, D c) { return std::fma(a, b, c); }},
    {"mad",      3, 2, [](D a, D b, D c) { return std::fma(a, b, c); }},
    {"div",      2, 1, [](D a, D b, D) { return a / b; }},
    {"neg",      1, 0, [](D a, D, D) { return -a; }},
    {"abs",      1, 0, [](D a, D, D) { return std::abs(a); }},
    {"min",      2, 0, [](D a, D b, D) { return least(a, b); }},
    {"max",      2, 0, [](D a, D b, D) { return -least(-a, -b); }},
    {"rcp",      1, 1, [](D a, D, D) { return 1 / a; }},
    {"sqrt",     1, 1, [](D a, D, D) { return std::sqrt(a); }},
    {"rsqrt",    1, 1, [](D a, D, D) { return 1 / std::sqrt(a); }},
    {"sin",      1, 1, [](D a, D, D) { return std::sin(a); }},
    {"cos",      1, 1, [](D a, D, D) { return std::cos(a); }},
    {"lg2",      1, 1, [](D a, D, D) { return std::log2(a); }},
    {"ex2",      1, 1, [](D a, D, D) { return std::exp2(a); }},
    {"tanh",     1, 1, [](D a, D, D) { return std::tanh(a); }}});
// clang-format on

/// A GPU's arithmetic makes only one NaN in fp32.
float canonical(float value) {
  return std::isnan(value) ? std::bit_cast<float>(0x7fff'ffff) : value;
}

/// Returns the quick form of the fp32 instructions that kernels spend their time in, or nothing.
Action common_fp32(Decoder& d, const Type& type) {
  using F = float;
  if (d.opcode == "add") return lanewise<F, F>(d, type, [](F a, F b) { return canonical(a + b); });
  if (d.opcode == "sub") return lanewise<F, F>(d, type, [](F a, F b) { return canonical(a - b); });
  if (d.opcode == "mul") return lanewise<F, F>(d, type, [](F a, F b) { return canonical(a * b); });
  if (d.opcode != "fma") return {};
  return lanewise<F, F, F>(d, type, [](F a, F b, F c) { return canonical(std::fma(a, b, c)); });
}

/// Runs an action while the host rounds in the given direction. Two roundings in one direction, to
/// a double and then to the type, give the same as one.
Action with_rounding(Rounding rounding, Action action) {
  if (rounding == Rounding::nearest_even) return action;
  const int mode = rounding == Rounding::down ? FE_DOWNWARD
                   : rounding == Rounding::up ? FE_UPWARD
                                              : FE_TOWARDZERO;
  return [mode, action = std::move(action)](Warp& warp, Mask lanes) {
    std::fesetround(mode);
    action(warp, lanes);
    std::fesetround(FE_TONEAREST);
  };
}

}  // namespace

Action decode_floating(Decoder& d) {
  if (d.opcode == "copysign") {
    const Type& type = d.type();
    return each_lane(d, type, 2, [rest = low_bits(type.bits - 1)](Values v) {
      return (v.a & ~rest) | (v.b & rest);
    });
  }
  const auto* operation = std::ranges::find(float_operations, d.opcode, &Operation::opcode);
  if (operation == float_operations.end()) return {};
  const Type& type = d.type();
  const Format format = type.format;
  const Rounding rounding = take_rounding(d);
  const bool flushes = d.has("ftz");
  const bool saturates = d.has("sat");
  const bool rectifies = d.has("relu");
  const bool keeps_nan = d.has("NaN");
  d.ignore({"approx", "full"});
  d.instruction.flops = operation->flops * type.packed;
  const bool nearest = rounding == Rounding::nearest_even;
  const auto formula = operation->operands == 3 && nearest && format != Format::f64
                           ? narrow_fma
                           : operation->formula;
  if (format == Format::f32 && nearest && !flushes && !saturates) {
    if (Action action = common_fp32(d, type)) return action;
  }

  const auto one_number = [=](u64 a_code, u64 b_code, u64 c_code) {
    const auto in = [&](u64 code) {
      return flushes ? flushed(format, value_of(format, code)) : value_of(format, code);
    };
    const double a = in(a_code);
    const double b = in(b_code);
    double result = formula(a, b, in(c_code));
    if (keeps_nan && std::isunordered(a, b)) result = NAN;
    if (saturates) result = saturated(result);
    if (rectifies && result <= 0) result = 0;
    const u64 code = code_of(format, result, rounding);
    return flushes ? code_of(format, flushed(format, value_of(format, code))) : code;
  };
  return with_rounding(
      rounding, each_lane(d, type, operation->operands, [=](Values v) {
        const u64 low = one_number(v.a, v.b, v.c);
        return type.packed == 1 ? low : low | one_number(v.a >> 16, v.b >> 16, v.c >> 16) << 16;
      }));
}

}  // namespace ladder::emulator
