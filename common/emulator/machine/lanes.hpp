/// @file
/// The emulator runs a warp at a time. So a register holds 32 values, one for each lane, and an
/// instruction applies to a set of lanes.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

namespace ladder::emulator {

constexpr int warp_size = 32;

/// A set of lanes, with a bit for each.
using Mask = std::uint32_t;
constexpr Mask all_lanes = ~Mask{0};

template <typename T>
using PerLane = std::array<T, warp_size>;

constexpr Mask bit(int lane) { return Mask{1} << lane; }
constexpr bool has_lane(Mask lanes, int lane) { return (lanes & bit(lane)) != 0; }
constexpr int first_lane(Mask lanes) { return std::countr_zero(lanes); }

/// `for (const int lane : each(lanes))` visits the lanes of a set, from the lowest.
struct each {
  Mask rest;

  explicit each(Mask lanes) : rest(lanes) {}
  [[nodiscard]] each begin() const { return *this; }
  [[nodiscard]] static each end() { return each(0); }
  int operator*() const { return first_lane(rest); }
  void operator++() { rest &= rest - 1; }
  bool operator==(const each&) const = default;
};

/// A loop that reads `bit(lane)` from this table is one that the host's compiler can vectorise.
inline constexpr PerLane<Mask> lane_bits = [] {
  PerLane<Mask> bits{};
  for (int lane = 0; lane < warp_size; ++lane) bits[lane] = bit(lane);
  return bits;
}();

/// Returns the lanes for which `test(lane)` is true.
template <typename Test>
Mask lanes_where(const Test& test) {
  Mask lanes = 0;
  for (int lane = 0; lane < warp_size; ++lane) lanes |= lane_bits[lane] & -Mask{test(lane)};
  return lanes;
}

/// A Register keeps the low and high words of its values apart, because most instructions touch
/// only the low ones. Bits beyond a value's type mean nothing. A predicate is a Mask in `low[0]`.
struct alignas(32) Register {
  PerLane<std::uint32_t> low;
  PerLane<std::uint32_t> high;

  template <typename T = std::uint32_t>
  [[nodiscard]] T get(int lane) const {
    if constexpr (sizeof(T) == 8) {
      return std::bit_cast<T>(std::uint64_t{high[lane]} << 32 | low[lane]);
    } else if constexpr (sizeof(T) == 4) {
      return std::bit_cast<T>(low[lane]);
    } else {
      return static_cast<T>(low[lane]);
    }
  }

  template <typename T>
  void set(int lane, T value) {
    if constexpr (sizeof(T) == 8) {
      low[lane] = static_cast<std::uint32_t>(std::bit_cast<std::uint64_t>(value));
      high[lane] = std::bit_cast<std::uint64_t>(value) >> 32;
    } else {
      low[lane] = std::bit_cast<std::uint32_t>(value);
    }
  }

  /// Sets these lanes to `value(lane)`. It calls `value` for all 32, which the host can vectorise.
  template <typename Value>
  void assign(Mask lanes, const Value& value) {
    Register result;
    for (int lane = 0; lane < warp_size; ++lane) result.set(lane, value(lane));
    blend(low, result.low, lanes);
    if constexpr (sizeof(value(0)) == 8) blend(high, result.high, lanes);
  }

  void copy(Mask lanes, const Register& from, bool wide) {
    blend(low, from.low, lanes);
    if (wide) blend(high, from.high, lanes);
  }

  [[nodiscard]] Mask predicate() const { return low[0]; }
  void set_predicate(Mask lanes, Mask values) { low[0] = (low[0] & ~lanes) | (values & lanes); }

 private:
  static void blend(PerLane<std::uint32_t>& to, const PerLane<std::uint32_t>& from, Mask lanes) {
    if (lanes == all_lanes) {
      to = from;
    } else {
      PerLane<std::uint32_t> mixed;
      for (int i = 0; i < warp_size; ++i)
        mixed[i] = to[i] ^ ((to[i] ^ from[i]) & -Mask{(lanes & lane_bits[i]) != 0});
      to = mixed;
    }
  }
};

/// Two bytes of poison are NaN in fp16, bf16 and e4m3 alike, and four are NaN in fp32.
constexpr std::uint64_t poison_bits = 0x7fff'7fff'7fff'7fff;

/// Fills memory that nobody has written yet.
inline void poison(std::byte* bytes, std::size_t count) {
  std::size_t i = 0;
  for (; i + sizeof poison_bits <= count; i += sizeof poison_bits) {
    std::memcpy(bytes + i, &poison_bits, sizeof poison_bits);
  }
  for (; i < count; ++i) bytes[i] = static_cast<std::byte>(poison_bits >> i % 2 * 8);
}

}  // namespace ladder::emulator
