#include "common/emulator/numbers.hpp"

#include <cuda_fp8.h>

#include <vector>

namespace ladder::emulator {
namespace {

constexpr int rows = ptx::mma_m;
constexpr int cols = ptx::mma_n;

/// The value of every code of a format.
std::vector<float> values_of(Format format) {
  std::vector<float> values(format == Format::e4m3 ? 1 << 8 : 1 << 16);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto code = static_cast<std::uint16_t>(i);
    if (format == Format::fp16) values[i] = __ushort_as_half(code);
    if (format == Format::bf16) values[i] = __ushort_as_bfloat16(code);
    if (format == Format::e4m3) values[i] = fp16(__nv_cvt_fp8_to_halfraw(code, __NV_E4M3));
  }
  return values;
}

/// Products are exact, and each addition rounds to nearest. A tensor core truncates instead.
template <Format format>
void multiply(const Row* a, const Row* b, int fragments,
              const std::array<float*, warp_size>& sums) {
  using Code = std::conditional_t<format == Format::e4m3, std::uint8_t, std::uint16_t>;
  constexpr int depth = row_bytes / sizeof(Code);
  static const std::vector<float> values = values_of(format);
  const auto value = [](const Row& row, int k) {
    Code code = 0;
    std::memcpy(&code, &row[k * sizeof code], sizeof code);
    return values[code];
  };

  float left[depth][rows];
  for (int row = 0; row < rows; ++row) {
    for (int k = 0; k < depth; ++k) left[k][row] = value(a[row], k);
  }
  for (int col = 0; col < fragments * cols; ++col) {
    float column[rows] = {};
    for (int k = 0; k < depth; ++k) {
      const float right = value(b[col], k);
      for (int row = 0; row < rows; ++row) column[row] += left[k][row] * right;
    }
    // Four lanes share a row, two columns each. Registers 2 and 3 are eight rows below 0 and 1.
    for (int row = 0; row < rows; ++row) {
      sums[row % 8 * 4 + col % cols / 2][col / cols * 4 + row / 8 * 2 + col % 2] += column[row];
    }
  }
}

}  // namespace

void multiply(Format format, const Row* a, const Row* b, int fragments,
              const std::array<float*, warp_size>& sums) {
  if (format == Format::fp16) multiply<Format::fp16>(a, b, fragments, sums);
  if (format == Format::bf16) multiply<Format::bf16>(a, b, fragments, sums);
  if (format == Format::e4m3) multiply<Format::e4m3>(a, b, fragments, sums);
}

}  // namespace ladder::emulator

namespace ladder::ptx {

std::uint16_t cvt_e4m3x2(float first, float second) {
  return __nv_cvt_float2_to_fp8x2({first, second}, __NV_SATFINITE, __NV_E4M3);
}

std::uint16_t cvt_e4m3x2(std::uint32_t f16x2) {
  return cvt_e4m3x2(__ushort_as_half(f16x2 & 0xffff), __ushort_as_half(f16x2 >> 16));
}

}  // namespace ladder::ptx
