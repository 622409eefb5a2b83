/// @file
/// What the cost models know of the GPU that a plan will run on (chapter 15).
#pragma once

#include <array>
#include <bit>

namespace ladder::tune {

/// A Machine describes the current context's GPU, for kernels whose block fills an SM.
struct Machine {
  /// How many SMs clusters of 1, 2, 4 and 8 blocks can keep busy. A cluster must fit in one GPC (a
  /// group of SMs), and the GPCs' sizes differ, even from one H100 to the next.
  std::array<int, 4> sms_by_cluster{};
  double tensor_share = 1;  ///< The speed of an SM's tensor cores, as a share of an H100's.

  /// Returns how many SMs clusters of `cluster` blocks can keep busy, which may be none.
  [[nodiscard]] int usable_sms(int cluster) const {
    return sms_by_cluster[std::bit_width(static_cast<unsigned>(cluster) / 2)];
  }

  bool operator==(const Machine&) const = default;
};

}  // namespace ladder::tune
