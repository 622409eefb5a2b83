/// @file
/// Comparisons and selections: `setp`, `set`, `testp`, `selp` and `slct`.

#include <cmath>

#include "common/emulator/checks/unwritten.hpp"
#include "common/emulator/instructions/numbers.hpp"

namespace ladder::emulator {
namespace {

/// The lanes in which `a < b`, `a == b` and `a > b`. In the others, one of the two is NaN.
struct Order {
  Mask less = 0;
  Mask equal = 0;
  Mask greater = 0;
};

template <typename Left, typename Right>
Order order_of(const Left& a, const Right& b) {
  return {lanes_where([&](int i) { return a(i) < b(i); }),
          lanes_where([&](int i) { return a(i) == b(i); }),
          lanes_where([&](int i) { return a(i) > b(i); })};
}

/// A Comparison is the part that `setp` and `set` share: `a < b`, perhaps combined with a
/// predicate.
class Comparison {
 public:
  Comparison(Decoder& d, const Type& type)
      : type_(type), flushes_(d.has("ftz")), a_(d.source(1, type)), b_(d.source(2, type)) {
    const auto takes = [&](Decoder::Names ordered, std::string_view unordered, Order accepted) {
      const bool or_nan = d.has(unordered);
      if (!or_nan && d.choose(ordered).empty()) return false;
      accepted_ = accepted;
      accepts_nan_ = or_nan ? all_lanes : 0;
      return true;
    };
    constexpr Mask yes = all_lanes;
    require(takes({"eq"}, "equ", {0, yes, 0}) || takes({"ne"}, "neu", {yes, 0, yes}) ||
            takes({"lt", "lo"}, "ltu", {yes, 0, 0}) || takes({"le", "ls"}, "leu", {yes, yes, 0}) ||
            takes({"gt", "hi"}, "gtu", {0, 0, yes}) || takes({"ge", "hs"}, "geu", {0, yes, yes}) ||
            takes({"num"}, "", {yes, yes, yes}) || takes({}, "nan", {}));
    logic_ = d.choose({"and", "or", "xor"});
    if (!logic_.empty()) c_ = d.predicate(3);
  }

  /// Returns the lanes in which it holds. `half` picks one number of a packed pair.
  [[nodiscard]] Mask test(const Warp& warp, int half = 0) const {
    const auto [less, equal, greater] = order(warp[a_], warp[b_], half);
    return (less & accepted_.less) | (equal & accepted_.equal) | (greater & accepted_.greater) |
           (~(less | equal | greater) & accepts_nan_);
  }

  [[nodiscard]] Mask combined(const Warp& warp, Mask result) const {
    if (logic_.empty()) return result;
    const Mask c = warp.test(c_);
    return logic_ == "and" ? result & c : logic_ == "or" ? result | c : result ^ c;
  }

 private:
  [[nodiscard]] Order order(const Register& a, const Register& b, int half) const {
    const auto by = [&](const auto& key) {
      return order_of([&](int i) { return key(a, i); }, [&](int i) { return key(b, i); });
    };
    if (type_.is_float()) {
      const auto values = [&](const Register& codes) {
        PerLane<double> all;
        for (int i = 0; i < warp_size; ++i) {
          all[i] = value_of(type_.format, codes.get<u64>(i) >> 16 * half);
          if (flushes_) all[i] = flushed(type_.format, all[i]);
        }
        return [all](int i) { return all[i]; };
      };
      return order_of(values(a), values(b));
    }
    // With its sign bit flipped, a signed number compares like an unsigned one.
    const Widen w(type_);
    if (type_.bits == 64)
      return by([&](const Register& r, int i) { return r.get<u64>(i) ^ w.sign; });
    return by([&](const Register& r, int i) { return (r.low[i] & u32(w.mask)) ^ u32(w.sign); });
  }

  Type type_;
  bool flushes_;
  Slot a_;
  Slot b_;
  Order accepted_;
  Mask accepts_nan_ = 0;
  std::string_view logic_;
  Predicate c_;
};

/// The second result of `setp p|q` is the opposite of the first, or a packed pair's upper half.
Action set_predicates(Decoder& d) {
  const Type& type = d.type();
  return [comparison = Comparison(d, type), to = d.targets(0), packed = type.packed == 2](
             Warp& warp, Mask lanes) {
    const Mask holds = comparison.test(warp);
    const Mask first = comparison.combined(warp, holds);
    if (to.size() == 2) {
      warp[to[1]].set_predicate(
          lanes, comparison.combined(warp, packed ? comparison.test(warp, 1) : ~holds));
    }
    warp[to[0]].set_predicate(lanes, first);
  };
}

/// `set` gives 1.0 for true in a floating-point type, and all ones in an integer.
Action set_value(Decoder& d) {
  const Type& result = d.type();
  const Type& type = d.type();
  const u32 truth = result.is_float() ? code_of(result.format, 1) : low_bits(32 / type.packed);
  return [=, comparison = Comparison(d, type), to = d.target(0)](Warp& warp, Mask lanes) {
    const Mask low = comparison.combined(warp, comparison.test(warp));
    const Mask high = type.packed == 2 ? comparison.combined(warp, comparison.test(warp, 1)) : 0;
    for (const int i : each(lanes)) {
      warp[to].set(i, (has_lane(low, i) ? truth : 0) | (has_lane(high, i) ? truth << 16 : 0));
    }
  };
}

Action test_class(Decoder& d) {
  const std::string_view kind =
      d.choose({"finite", "infinite", "number", "notanumber", "normal", "subnormal"});
  const Type& type = d.type();
  return [=, from = d.source(1, type), to = d.target(0)](Warp& warp, Mask lanes) {
    Mask result = 0;
    for (const int lane : each(lanes)) {
      const double value = value_of(type.format, warp[from].get<u64>(lane));
      const bool subnormal = std::isfinite(value) && flushed(type.format, value) != value;
      const bool is = kind == "finite"       ? std::isfinite(value)
                      : kind == "infinite"   ? std::isinf(value)
                      : kind == "number"     ? !std::isnan(value)
                      : kind == "notanumber" ? std::isnan(value)
                      : kind == "normal"     ? std::isfinite(value) && !subnormal
                                             : subnormal;
      result |= is ? bit(lane) : 0;
    }
    warp[to].set_predicate(lanes, result);
  };
}

/// The value that `selp` does not select may come from unwritten memory without harm.
Action select_value(Decoder& d) {
  const Type& type = d.type();
  d.instruction.own_taints = true;
  return [wide = type.bits == 64, a = d.source(1, type), b = d.source(2, type), c = d.predicate(3),
          to = d.target(0)](Warp& warp, Mask lanes) {
    const Mask first = warp.test(c);
    Frame& frame = *warp.here.frame;
    for (const int lane : each(frame.taints.empty() ? 0 : lanes)) {
      set_origin(frame, to, lane,
                 std::max(origin_of(frame, c.slot, lane),
                          origin_of(frame, has_lane(first, lane) ? a : b, lane)));
    }
    warp[to].copy(lanes & first, warp[a], wide);
    warp[to].copy(lanes & ~first, warp[b], wide);
  };
}

}  // namespace

Action decode_compare(Decoder& d) {
  if (d.opcode == "setp") return set_predicates(d);
  if (d.opcode == "set") return set_value(d);
  if (d.opcode == "testp") return test_class(d);
  if (d.opcode == "selp") return select_value(d);
  if (d.opcode != "slct") return {};
  const Type& type = d.type();
  return each_lane(d, type, 3, [is_float = d.type().is_float()](Values v) {
    return (is_float ? value_of(Format::f32, v.c) >= 0 : static_cast<s32>(v.c) >= 0) ? v.a : v.b;
  });
}

}  // namespace ladder::emulator
