/// @file
/// PTX's fundamental types.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace ladder::emulator {

/// The encoding of one floating-point number.
enum class Format : std::uint8_t { none, f64, f32, tf32, f16, bf16, e4m3, e5m2 };

struct Type {
  std::string_view name;
  int bits = 0;  ///< Of the whole value. A predicate has 1.
  Format format = Format::none;
  int packed = 1;  ///< How many numbers the value holds side by side: 2 for `f16x2`.

  [[nodiscard]] constexpr int bytes() const { return (bits + 7) / 8; }
  [[nodiscard]] constexpr int element_bits() const { return bits / packed; }
  [[nodiscard]] constexpr bool is_signed() const { return name.starts_with('s'); }
  [[nodiscard]] constexpr bool is_float() const { return format != Format::none; }
  [[nodiscard]] constexpr bool is_predicate() const { return bits == 1; }
};

// clang-format off
inline constexpr auto all_types = std::to_array<Type>({
    {"pred", 1},
    {"b8", 8}, {"b16", 16}, {"b32", 32}, {"b64", 64},
    {"u8", 8}, {"u16", 16}, {"u32", 32}, {"u64", 64},
    {"s8", 8}, {"s16", 16}, {"s32", 32}, {"s64", 64},
    {"f64", 64, Format::f64}, {"f32", 32, Format::f32}, {"tf32", 32, Format::tf32},
    {"f16", 16, Format::f16}, {"f16x2", 32, Format::f16, 2},
    {"bf16", 16, Format::bf16}, {"bf16x2", 32, Format::bf16, 2},
    {"e4m3", 8, Format::e4m3}, {"e4m3x2", 16, Format::e4m3, 2},
    {"e5m2", 8, Format::e5m2}, {"e5m2x2", 16, Format::e5m2, 2}});
// clang-format on

/// Returns the type with this name, which is written without its dot, or null.
constexpr const Type* find_type(std::string_view name) {
  for (const Type& type : all_types) {
    if (type.name == name) return &type;
  }
  return nullptr;
}

inline constexpr Type b32 = *find_type("b32");
inline constexpr Type b64 = *find_type("b64");

}  // namespace ladder::emulator
