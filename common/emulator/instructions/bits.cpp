/// @file
/// Logic, shifts and bit fields: `and`, `shl`, `popc`, `bfe`, `prmt` and their kin.

#include "common/emulator/checks/unwritten.hpp"
#include "common/emulator/instructions/lanewise.hpp"

namespace ladder::emulator {
namespace {

/// In `p && q`, a false `p` decides the result, so `q` may come from unwritten memory without harm.
Action predicate_logic(Decoder& d) {
  const Predicate a = d.predicate(1);
  const Predicate b = d.opcode == "not" ? Predicate{} : d.predicate(2);
  const bool is_and = d.opcode == "and";
  const bool is_or = d.opcode == "or";
  d.instruction.own_taints = true;
  return [=, to = d.target(0)](Warp& warp, Mask lanes) {
    const Mask p = warp.test(a);
    const Mask q = warp.test(b);
    Frame& frame = *warp.here.frame;
    for (const int lane : each(frame.taints.empty() ? 0 : lanes)) {
      const u32 of_p = origin_of(frame, a.slot, lane);
      const u32 of_q = origin_of(frame, b.slot, lane);
      const auto decides = [&](Mask value, u32 origin) {
        return origin == 0 && (has_lane(value, lane) ? is_or : is_and);
      };
      set_origin(frame, to, lane, decides(p, of_p) || decides(q, of_q) ? 0 : std::max(of_p, of_q));
    }
    warp[to].set_predicate(lanes, is_and ? p & q : is_or ? p | q : p ^ q);
  };
}

/// A shift by the type's width or more leaves zeros, or copies of the sign.
Action shift(Decoder& d, const Type& type) {
  if (d.opcode == "shl") {
    const auto left = [](auto a, u32 by) { return by < 8 * sizeof a ? a << by : 0; };
    return type.bits == 64 ? lanewise<u64, u32>(d, type, left) : lanewise<u32, u32>(d, type, left);
  }
  if (type.bits == 32 && type.is_signed()) {
    return lanewise<s32, u32>(d, type, [](s32 a, u32 by) { return a >> std::min(by, 31U); });
  }
  if (type.bits == 32)
    return lanewise<u32, u32>(d, type, [](u32 a, u32 by) { return by < 32 ? a >> by : 0; });
  return lanewise<u64, u32>(d, type, [widen = Widen(type)](u64 a, u32 by) {
    const u64 sign = (a & widen.sign) != 0 ? ~u64{0} : 0;
    return by < 64 ? ((widen(a) ^ sign) >> by) ^ sign : sign;
  });
}

/// `shf` shifts the 64 bits `b:a`, and keeps the half that the bits move towards.
Action funnel_shift(Decoder& d, const Type& type) {
  const bool left = d.choose({"l", "r"}) == "l";
  const bool clamps = d.choose({"clamp", "wrap"}) == "clamp";
  return each_lane(d, type, 3, [=](Values v) {
    const u32 by = clamps ? std::min<u32>(v.c, 32) : v.c % 32;
    const u64 both = v.b << 32 | static_cast<u32>(v.a);
    return left ? both << by >> 32 : both >> by;
  });
}

/// `prmt` picks four of the eight bytes of `b:a`. A selector's top bit asks for that byte's sign.
u32 permute_bytes(u32 a, u32 b, u32 selectors) {
  const u64 bytes = u64{b} << 32 | a;
  u32 result = 0;
  for (int i = 0; i < 4; ++i) {
    const u32 selector = selectors >> 4 * i;
    const u32 byte = bytes >> selector % 8 * 8 & 0xff;
    result |= ((selector & 8) == 0 ? byte : (byte >> 7) * 0xff) << 8 * i;
  }
  return result;
}

/// `lop3` looks each bit of its result up in a table of eight, by the three operands' bits.
u64 look_up_bits(Values v) {
  u64 result = 0;
  for (int row = 0; row < 8; ++row) {
    if ((v.d >> row & 1) == 0) continue;
    result |= ((row & 4) != 0 ? v.a : ~v.a) & ((row & 2) != 0 ? v.b : ~v.b) &
              ((row & 1) != 0 ? v.c : ~v.c);
  }
  return result;
}

/// `bfe` extracts `c` bits from bit `b` on. A signed field is extended with its last bit.
u64 extract_field(const Type& type, Values v) {
  const u64 start = v.b & 0xff;
  const u64 length = v.c & 0xff;
  const u64 width = type.bits;
  const u64 inside = start >= width ? 0 : low_bits(std::min(length, width - start));
  const bool negative =
      type.is_signed() && length != 0 && (v.a >> (std::min(start + length, width) - 1) & 1) != 0;
  return (v.a >> start % 64 & inside) | (negative ? ~inside : 0);
}

/// `bfi` puts `d` bits of `a` into `b`, from bit `c` on.
u64 insert_field(Values v) {
  const u64 start = v.c & 0xff;
  if (start >= 64) return v.b;
  const u64 field = low_bits(v.d & 0xff) << start;
  return (v.b & ~field) | (v.a << start & field);
}

/// `bfind` finds the highest bit that differs from the sign, or the shift that brings it to the
/// top.
Action find_leading_bit(Decoder& d, const Type& type) {
  return each_lane(d, type, 1, [type, as_shift = d.has("shiftamt")](Values v) -> u64 {
    const u64 a = ((v.a & Widen(type).sign) != 0 ? ~v.a : v.a) & low_bits(type.bits);
    if (a == 0) return UINT32_MAX;
    return as_shift ? type.bits - std::bit_width(a) : std::bit_width(a) - 1;
  });
}

/// `fns` finds the `c`th set bit of `a`, counting up or down from bit `b`.
u64 find_nth_set(Values v) {
  const auto wanted = static_cast<s32>(v.c);
  const int step = wanted < 0 ? -1 : 1;
  s32 seen = 0;
  for (u32 at = v.b; at < 32; at += step) {
    const bool is_set = (v.a >> at & 1) != 0;
    if (wanted == 0) return is_set ? at : UINT32_MAX;
    seen += is_set ? step : 0;
    if (seen == wanted) return at;
  }
  return UINT32_MAX;
}

}  // namespace

Action decode_bits(Decoder& d) {
  if (!d.is({"and", "or", "xor", "not", "cnot", "shl", "shr", "shf", "popc", "clz", "brev", "bfind",
             "bfe", "bfi", "bmsk", "fns", "prmt", "lop3"})) {
    return {};
  }
  const Type& type = d.type();
  if (type.is_predicate()) return predicate_logic(d);
  if (d.opcode == "and") return lanewise_unsigned<2>(d, type, std::bit_and{});
  if (d.opcode == "or") return lanewise_unsigned<2>(d, type, std::bit_or{});
  if (d.opcode == "xor") return lanewise_unsigned<2>(d, type, std::bit_xor{});
  if (d.is({"shl", "shr"})) return shift(d, type);
  if (d.opcode == "shf") return funnel_shift(d, type);
  if (d.opcode == "prmt") return lanewise<u32, u32, u32>(d, type, permute_bytes);
  if (d.opcode == "bfind") return find_leading_bit(d, type);

  using T = const Type&;
  const auto with = [&](int operands, u64 (*formula)(T, Values)) {
    return each_lane(d, type, operands, [=](Values v) {
      v.a &= low_bits(type.bits);
      return formula(type, v);
    });
  };
  if (d.opcode == "not") return with(1, [](T, Values v) { return ~v.a; });
  if (d.opcode == "cnot") return with(1, [](T, Values v) { return u64{v.a == 0}; });
  if (d.opcode == "popc") return with(1, [](T, Values v) -> u64 { return std::popcount(v.a); });
  if (d.opcode == "clz")
    return with(1, [](T t, Values v) -> u64 { return t.bits - std::bit_width(v.a); });
  if (d.opcode == "bfe") return with(3, extract_field);
  if (d.opcode == "bfi") return each_lane(d, type, 4, insert_field);
  if (d.opcode == "fns") return each_lane(d, type, 3, find_nth_set);
  if (d.opcode == "lop3") return each_lane(d, type, 4, look_up_bits);
  if (d.opcode == "bmsk") {  // `b` ones, from bit `a` on.
    require(d.has("clamp"));
    return with(2,
                [](T, Values v) { return v.a < 32 ? low_bits(static_cast<u32>(v.b)) << v.a : 0; });
  }
  return with(1, [](T t, Values v) {  // brev
    u64 reversed = 0;
    for (int i = 0; i < t.bits; ++i) reversed = reversed << 1 | (v.a >> i & 1);
    return reversed;
  });
}

}  // namespace ladder::emulator
