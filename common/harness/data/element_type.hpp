/// @file
/// The element types that the harness knows, as values at run time.
///
/// A new type stops the build at each place that must learn of it. Host code uses a `switch` with
/// no `default`, and device code that tests for each type in turn asserts `element_type_count`.
#pragma once

#include <cmath>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "common/core/number_types.hpp"
#include "common/harness/data/fp8_format.hpp"

namespace ladder {

enum class ElementType : std::uint8_t { fp32, fp16, bf16, int32, e4m3fn, e4m3fnuz };

/// The ElementType of a C++ type. Any other type is a compile error.
template <typename T>
constexpr ElementType element_type_of = [] {
  if constexpr (std::is_same_v<T, float>) {
    return ElementType::fp32;
  } else if constexpr (std::is_same_v<T, fp16>) {
    return ElementType::fp16;
  } else if constexpr (std::is_same_v<T, bf16>) {
    return ElementType::bf16;
  } else if constexpr (std::is_same_v<T, int>) {
    return ElementType::int32;
  } else if constexpr (std::is_same_v<T, e4m3>) {
    return ElementType::e4m3fn;
  } else {
    static_assert(std::is_same_v<T, e4m3fnuz>, "the harness has no ElementType for this type");
    return ElementType::e4m3fnuz;
  }
}();

struct ElementTraits {
  std::string_view name;  ///< What `--dtype` and the JSON call the type.
  double unit_roundoff;   ///< The largest relative error of rounding a number to it.
  double smallest;        ///< Its smallest positive number, subnormal if it has any.
};

constexpr ElementTraits traits_of(ElementType type) {
  switch (type) {
    case ElementType::fp32:
      return {"fp32", 0x1p-24, 0x1p-149};
    case ElementType::fp16:
      return {"fp16", 0x1p-11, 0x1p-24};
    case ElementType::bf16:
      return {"bf16", 0x1p-8, 0x1p-133};
    case ElementType::int32:
      return {"int32", 0, 1};
    case ElementType::e4m3fn:
      return {"e4m3fn", 0x1p-4, 0x1p-9};
    case ElementType::e4m3fnuz:
      return {"e4m3fnuz", 0x1p-4, 0x1p-10};
  }
  return {};  // The value is past the last enumerator.
}

/// The number of ElementType's enumerators.
constexpr int element_type_count = [] {
  int count = 0;
  while (!traits_of(static_cast<ElementType>(count)).name.empty()) ++count;
  return count;
}();

constexpr std::string_view name_of(ElementType type) { return traits_of(type).name; }
constexpr double unit_roundoff(ElementType type) { return traits_of(type).unit_roundoff; }

__host__ __device__ constexpr bool is_fp8(ElementType type) {
  static_assert(element_type_count == 6, "is_fp8 must learn of the new type");
  return type == ElementType::e4m3fn || type == ElementType::e4m3fnuz;
}

/// The bytes of one element.
__host__ __device__ constexpr int size_of(ElementType type) {
  static_assert(element_type_count == 6, "size_of must learn of the new type");
  if (is_fp8(type)) return 1;
  return type == ElementType::fp32 || type == ElementType::int32 ? 4 : 2;
}

__host__ __device__ constexpr Fp8Format fp8_format(ElementType type) {
  return {type == ElementType::e4m3fnuz};
}

/// The nearest number that this type can hold.
__host__ __device__ inline float round_to(ElementType type, float value) {
  static_assert(element_type_count == 6, "round_to must learn of the new type");
  if (is_fp8(type)) return fp8_format(type).decode(fp8_format(type).encode(value));
  if (type == ElementType::fp32) return value;
  if (type == ElementType::int32) return rintf(value);
  return type == ElementType::fp16 ? float(fp16(value)) : float(bf16(value));
}

}  // namespace ladder
