/// @file
/// A matrix whose element type is known only at run time, so that one harness serves every type.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "common/core/fp8.hpp"
#include "common/harness/data/fp8_format.hpp"

namespace ladder {

enum class ElementType : std::uint8_t { fp32, fp16, bf16, e4m3fn, e4m3fnuz };

template <typename T>
constexpr ElementType element_type_of = std::is_same_v<T, float>  ? ElementType::fp32
                                        : std::is_same_v<T, fp16> ? ElementType::fp16
                                        : std::is_same_v<T, bf16> ? ElementType::bf16
                                        : std::is_same_v<T, e4m3> ? ElementType::e4m3fn
                                                                  : ElementType::e4m3fnuz;

__host__ __device__ constexpr bool is_fp8(ElementType type) {
  return type == ElementType::e4m3fn || type == ElementType::e4m3fnuz;
}

__host__ __device__ constexpr int size_of(ElementType type) {
  if (is_fp8(type)) return 1;
  return type == ElementType::fp32 ? 4 : 2;
}

constexpr std::string_view name_of(ElementType type) {
  constexpr std::array names{"fp32", "fp16", "bf16", "e4m3fn", "e4m3fnuz"};
  return names[static_cast<std::size_t>(type)];
}

/// The largest relative error of rounding a number to this type.
constexpr double unit_roundoff(ElementType type) {
  constexpr std::array errors{0x1p-24, 0x1p-11, 0x1p-8, 0x1p-4, 0x1p-4};
  return errors[static_cast<std::size_t>(type)];
}

__host__ __device__ constexpr Fp8Format fp8_format(ElementType type) {
  return {type == ElementType::e4m3fnuz};
}

/// The nearest number that this type can hold.
__host__ __device__ inline float round_to(ElementType type, float value) {
  if (is_fp8(type)) return fp8_format(type).decode(fp8_format(type).encode(value));
  if (type == ElementType::fp32) return value;
  return type == ElementType::fp16 ? float(fp16(value)) : float(bf16(value));
}

/// Fills outputs, padding and guard bands. In every type but e4m3fnuz it makes a NaN that no
/// arithmetic on numbers produces, so a stray read spreads and a missing write shows.
constexpr std::uint8_t poison_byte = 0xff;

struct View {
  void* data = nullptr;
  ElementType type = ElementType::fp32;
  int rows = 0;
  int cols = 0;
  std::int64_t stride = 0;

  template <typename T>
  [[nodiscard]] __host__ __device__ Matrix<T> as() const {
    return {static_cast<T*>(data), rows, cols, stride};
  }

  [[nodiscard]] __host__ __device__ std::int64_t count() const { return std::int64_t{rows} * cols; }

  /// The place of element `index`, counting row by row.
  [[nodiscard]] __host__ __device__ Position position(std::int64_t index) const {
    return {static_cast<int>(index / cols), static_cast<int>(index % cols)};
  }

  [[nodiscard]] __host__ __device__ float get(Position at) const {
    if (is_fp8(type)) return fp8_format(type).decode(as<std::uint8_t>()(at.row, at.col));
    if (type == ElementType::fp32) return as<float>()(at.row, at.col);
    return type == ElementType::fp16 ? float(as<fp16>()(at.row, at.col))
                                     : float(as<bf16>()(at.row, at.col));
  }

  __host__ __device__ void set(Position at, float value) const {
    if (is_fp8(type)) as<std::uint8_t>()(at.row, at.col) = fp8_format(type).encode(value);
    if (type == ElementType::fp32) as<float>()(at.row, at.col) = value;
    if (type == ElementType::fp16) as<fp16>()(at.row, at.col) = fp16(value);
    if (type == ElementType::bf16) as<bf16>()(at.row, at.col) = bf16(value);
  }

  /// Whether the element `offset` elements from `data` still holds the poison.
  [[nodiscard]] __host__ __device__ bool poisoned(std::int64_t offset) const {
    if (is_fp8(type)) return static_cast<const std::uint8_t*>(data)[offset] == poison_byte;
    return size_of(type) == 4 ? static_cast<const std::uint32_t*>(data)[offset] == UINT32_MAX
                              : static_cast<const std::uint16_t*>(data)[offset] == UINT16_MAX;
  }
};

}  // namespace ladder
