/// @file
/// Fast division by a number that the host knows. A GPU has no instruction for integer division,
/// and its routine takes some 150 clocks, which delays a block that is working out its first tile.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

namespace ladder {

/// A Divisor divides by multiplying with the reciprocal, which is rounded up and kept in 32 bits.
/// The quotient is exact for every dividend below 2³¹.
class Divisor {
 public:
  constexpr explicit Divisor(int value) {
    while ((std::int64_t{1} << (shift_ - 31)) < value) ++shift_;
    if (value > 0) reciprocal_ = static_cast<std::uint32_t>(((1ULL << shift_) + value - 1) / value);
  }

  friend __host__ __device__ constexpr int operator/(int dividend, const Divisor& by) {
    return static_cast<int>(std::uint64_t{by.reciprocal_} * unsigned(dividend) >> by.shift_);
  }

 private:
  std::uint32_t reciprocal_ = 0;
  int shift_ = 31;
};

}  // namespace ladder
