/// @file
/// `wgmma`, with both operands K-major in shared memory. Each warp makes 16 of the 64 rows. It
/// reads its operands and writes its accumulator only when a wait demands it.

#include <algorithm>

#include "common/emulator/machine.hpp"
#include "common/emulator/memory.hpp"
#include "common/emulator/numbers.hpp"

namespace ladder::emulator {
namespace {

constexpr int max_width = 256;

/// Reads `count` rows, from row `first` on, of the operand that a matrix descriptor describes.
void read_rows(std::uint64_t descriptor, int first, int count, Row* rows) {
  const auto field = [&](int bit) { return (descriptor >> bit & 0x3fff) * vector_bytes; };
  const std::uint32_t start = field(0);
  const std::uint32_t leading = field(16);  // From a chunk to the next along K, if unswizzled.
  const std::uint32_t stride = field(32);   // From eight rows to the next eight.
  const std::uint32_t span = std::array{16, 128, 64, 32}[descriptor >> 62];  // Of a row.
  if ((descriptor >> 49 & 7) != 0) fault("sets a descriptor's base offset, which is not emulated");

  for (int i = 0; i < count; ++i) {
    const std::uint32_t row = start + (first + i) / 8 * stride + (first + i) % 8 * span;
    for (int chunk = 0; chunk < row_bytes / vector_bytes; ++chunk) {
      const std::uint32_t offset = row + chunk * (span == vector_bytes ? leading : vector_bytes);
      std::memcpy(
          &rows[i][chunk * vector_bytes],
          shared_bytes(*self->block, swizzled(offset, span), vector_bytes, 1, "a wgmma's read"),
          vector_bytes);
    }
  }
}

}  // namespace

void wgmma(Format format, int width, float* acc, std::uint64_t a, std::uint64_t b,
           bool accumulate) {
  struct Operands {
    float* acc;
    std::uint64_t a, b;
  };
  with_whole_warp("wgmma", Operands{acc, a, b}, [&](const auto& lanes) {
    std::array<float*, warp_size> all_sums;
    for (int lane = 0; lane < warp_size; ++lane) {
      if (lanes[lane]->a != a || lanes[lane]->b != b) {
        fault(fmt::format("gives wgmma other descriptors than lane {} of its warp does", lane));
      }
      all_sums[lane] = lanes[lane]->acc;
    }
    const int top = self->index / warp_size % ptx::warpgroup_warps * ptx::mma_m;
    self->warp->wgmmas.start([=] {
      Row left[ptx::mma_m];
      Row right[max_width];
      read_rows(a, top, ptx::mma_m, left);
      read_rows(b, 0, width, right);
      if (!accumulate) {
        for (float* own : all_sums) std::fill_n(own, width / 2, 0.0F);
      }
      multiply(format, left, right, width / ptx::mma_n, all_sums);
    });
  });
}

void wgmma_wait(int pending) {
  with_whole_warp("wgmma_wait_group", 0, [&](const auto&) { self->warp->wgmmas.wait(pending); });
}

}  // namespace ladder::emulator

void ladder::ptx::wgmma_commit_group() {
  using namespace emulator;
  with_whole_warp("wgmma_commit_group", 0, [](const auto&) { self->warp->wgmmas.commit(); });
}
