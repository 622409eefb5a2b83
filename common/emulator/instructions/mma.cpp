/// @file
/// `mma.sync`, m16n8k16 and m16n8k32: gathers both operands from the warp's registers.

#include "common/emulator/machine.hpp"
#include "common/emulator/numbers.hpp"

namespace ladder::emulator {

void mma(Format format, float* acc, const std::uint32_t* a, std::uint32_t b0, std::uint32_t b1) {
  struct Operands {
    float* acc;
    const std::uint32_t* a;
    std::array<std::uint32_t, 2> b;
  };
  with_whole_warp("mma", Operands{acc, a, {b0, b1}}, [&](const auto& lanes) {
    Row left[ptx::mma_m];
    Row right[ptx::mma_n];
    std::array<float*, warp_size> all_sums;
    for (int lane = 0; lane < warp_size; ++lane) {
      // A register is four bytes of an 8-row, 16-byte matrix, in which four lanes share a row.
      const auto place = [lane](Row* rows, int down, int across, std::uint32_t bits) {
        std::memcpy(&rows[8 * down + lane / 4][16 * across + lane % 4 * 4], &bits, sizeof bits);
      };
      for (int i = 0; i < 4; ++i) place(left, i % 2, i / 2, lanes[lane]->a[i]);
      for (int i = 0; i < 2; ++i) place(right, 0, i, lanes[lane]->b[i]);
      all_sums[lane] = lanes[lane]->acc;
    }
    multiply(format, left, right, 1, all_sums);
  });
}

void start_wmma_access(const void* matrix, std::size_t pitch) {
  if (reinterpret_cast<std::uintptr_t>(matrix) % 32 != 0 || pitch % vector_bytes != 0) {
    fault("misaligned: WMMA needs a matrix on 32 bytes, and rows a multiple of 16 bytes apart");
  }
  with_whole_warp("a WMMA load or store", 0, [](const auto&) {});
}

}  // namespace ladder::emulator
