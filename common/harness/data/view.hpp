/// @file
/// A matrix whose element type is known only at run time, so that one harness serves every type.
#pragma once

#include <cstddef>
#include <cstdint>

#include "common/core/matrix.hpp"
#include "common/harness/data/element_type.hpp"

namespace ladder {

/// Fills outputs, padding and guard bands. In every floating-point type but e4m3fnuz it makes a NaN
/// that no arithmetic on numbers produces, so a stray read spreads and a missing write shows. In
/// int32 it makes -1.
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

  /// Returns the `part_rows` × `part_cols` elements from `corner` on.
  [[nodiscard]] View part(Position corner, int part_rows, int part_cols) const {
    const std::int64_t offset = (corner.row * stride + corner.col) * size_of(type);
    return {static_cast<std::byte*>(data) + offset, type, part_rows, part_cols, stride};
  }

  /// Returns whether every row starts on a 16-byte boundary.
  [[nodiscard]] bool rows_aligned() const {
    return reinterpret_cast<std::uintptr_t>(data) % vector_bytes == 0 &&
           stride * size_of(type) % vector_bytes == 0;
  }

  static_assert(element_type_count == 6, "get, set and poisoned must learn of the new type");

  /// An int32 is exact here, and in `set`, up to 2²⁴. `as<int>()` reaches any value.
  [[nodiscard]] __host__ __device__ float get(Position at) const {
    if (is_fp8(type)) return fp8_format(type).decode(as<std::uint8_t>()(at.row, at.col));
    if (type == ElementType::fp32) return as<float>()(at.row, at.col);
    if (type == ElementType::int32) return static_cast<float>(as<int>()(at.row, at.col));
    return type == ElementType::fp16 ? float(as<fp16>()(at.row, at.col))
                                     : float(as<bf16>()(at.row, at.col));
  }

  __host__ __device__ void set(Position at, float value) const {
    if (is_fp8(type)) as<std::uint8_t>()(at.row, at.col) = fp8_format(type).encode(value);
    if (type == ElementType::fp32) as<float>()(at.row, at.col) = value;
    if (type == ElementType::int32) as<int>()(at.row, at.col) = static_cast<int>(rintf(value));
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
