/// @file
/// Integer arithmetic: `add`, `mul`, `mad`, `div`, `min` and their kin. It wraps on overflow.

#include "common/emulator/instructions/lanewise.hpp"

namespace ladder::emulator {
namespace {

/// A Wide holds any operand, signed or not, and any signed product.
__extension__ using Wide = __int128;
__extension__ using UnsignedWide = unsigned __int128;

struct Exact {
  explicit Exact(const Type& type) : widen(type) {}
  Wide operator()(u64 bits) const {
    return widen.sign != 0 ? Wide{static_cast<s64>(widen(bits))} : Wide{widen(bits)};
  }
  Widen widen;
};

/// Returns the low half, the high half or the whole of a product.
u64 product_part(const Type& type, bool high, u64 a, u64 b) {
  const Exact exact(type);
  const auto product = static_cast<UnsignedWide>(exact(a)) * static_cast<UnsignedWide>(exact(b));
  return static_cast<u64>(high ? product >> type.bits : product);
}

/// `add.cc`, `addc` and their kin chain words into longer numbers through a carry flag.
Action with_carry(Decoder& d, const Type& type, bool sets) {
  const bool uses = d.opcode.ends_with('c');
  const bool multiplies = d.opcode.starts_with("mad");
  const bool subtracts = d.opcode.starts_with("sub");
  const bool high = multiplies && d.choose({"lo", "hi"}) == "hi";
  const Slot a = d.source(1);
  const Slot b = d.source(2);
  const Slot last = multiplies ? d.source(3) : b;
  return [=, to = d.target(0)](Warp& warp, Mask lanes) {
    for (const int lane : each(lanes)) {
      u64 left = warp[a].get<u64>(lane);
      if (multiplies) left = product_part(type, high, left, warp[b].get<u64>(lane));
      const Wide right = Wide{warp[last].get<u64>(lane) & low_bits(type.bits)} +
                         (uses && has_lane(warp.carry, lane) ? 1 : 0);
      const Wide sum = Wide{left & low_bits(type.bits)} + (subtracts ? -right : right);
      warp[to].set(lane, static_cast<u64>(sum));
      if (sets) warp.carry = (warp.carry & ~bit(lane)) | (sum >> type.bits != 0 ? bit(lane) : 0);
    }
  };
}

Action multiply_integers(Decoder& d, const Type& type) {
  const bool adds = d.opcode == "mad";
  const std::string_view part = d.choose({"lo", "hi", "wide"});
  if (part == "lo" && adds) {
    return lanewise_unsigned<3>(d, type, [](auto a, auto b, auto c) { return a * b + c; });
  }
  if (part == "lo") return lanewise_unsigned<2>(d, type, std::multiplies{});
  if (part == "wide" && !adds) {
    return lanewise<u32, u32>(d, type,
                              [widen = Widen(type)](u32 a, u32 b) { return widen(a) * widen(b); });
  }
  return each_lane(d, type, adds ? 3 : 2, [=](Values v) {
    return product_part(type, part == "hi", v.a, v.b) + (adds ? v.c : 0);
  });
}

/// `mul24` multiplies the low 24 bits of its operands. Its high half is bits 16 to 47.
Action multiply_24_bits(Decoder& d, const Type& type) {
  const bool adds = d.opcode == "mad24";
  const int shift = d.choose({"lo", "hi"}) == "hi" ? 16 : 0;
  return each_lane(d, type, adds ? 3 : 2, [=, widen = Widen({type.name, 24})](Values v) {
    return (widen(v.a) * widen(v.b) >> shift) + (adds ? v.c : 0);
  });
}

/// `dp4a` adds the dot product of four bytes with four bytes to its third operand.
Action dot_product(Decoder& d, const Type& left) {
  const Widen a({left.name, 8});
  const Widen b({d.type().name, 8});
  return each_lane(d, left, 3, [=](Values v) {
    for (int shift = 0; shift < 32; shift += 8) v.c += a(v.a >> shift) * b(v.b >> shift);
    return v.c;
  });
}

}  // namespace

Action decode_integer(Decoder& d) {
  if (!d.is({"add", "addc", "sub", "subc", "mul", "mad", "madc", "mul24", "mad24", "div", "rem",
             "neg", "abs", "min", "max", "sad", "dp4a"}) ||
      d.is_float()) {
    return {};
  }
  const Type& type = d.type();
  const bool sets_carry = d.has("cc");
  if (sets_carry || d.opcode.ends_with('c')) return with_carry(d, type, sets_carry);
  if (d.opcode == "add") return lanewise_unsigned<2>(d, type, std::plus{});
  if (d.opcode == "sub") return lanewise_unsigned<2>(d, type, std::minus{});
  if (d.is({"mul", "mad"})) return multiply_integers(d, type);
  if (d.is({"mul24", "mad24"})) return multiply_24_bits(d, type);
  if (d.opcode == "dp4a") return dot_product(d, type);

  const Exact exact(type);
  const auto with = [&](int operands, Wide (*formula)(Wide, Wide, Wide)) {
    return each_lane(d, type, operands, [=](Values v) {
      return static_cast<u64>(formula(exact(v.a), exact(v.b), exact(v.c)));
    });
  };
  if (d.opcode == "neg") return with(1, [](Wide a, Wide, Wide) { return -a; });
  if (d.opcode == "abs") return with(1, [](Wide a, Wide, Wide) { return a < 0 ? -a : a; });
  if (d.opcode == "min") return with(2, [](Wide a, Wide b, Wide) { return a < b ? a : b; });
  if (d.opcode == "max") return with(2, [](Wide a, Wide b, Wide) { return a > b ? a : b; });
  // A division by zero does not trap. PTX leaves its result open, and an H100 sets every bit.
  if (d.opcode == "div") return with(2, [](Wide a, Wide b, Wide) { return b == 0 ? -1 : a / b; });
  if (d.opcode == "rem") return with(2, [](Wide a, Wide b, Wide) { return b == 0 ? -1 : a % b; });
  return with(3, [](Wide a, Wide b, Wide c) { return c + (a < b ? b - a : a - b); });  // sad
}

}  // namespace ladder::emulator
