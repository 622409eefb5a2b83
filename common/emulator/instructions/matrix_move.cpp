/// @file
/// `ldmatrix` and `stmatrix`, for four 8×8 matrices of 16-bit elements.

#include "common/emulator/machine.hpp"
#include "common/emulator/memory.hpp"
#include "common/emulator/ptx.hpp"

namespace ladder::ptx {
namespace {

using namespace emulator;

constexpr int side = 8;
constexpr int element_bytes = 2;

/// Calls `move(in_register, in_memory)` for each element. Lane `8i + r` names row `r` of matrix
/// `i`. Register `i` of a lane holds two neighbours from row `lane / 4` of that matrix.
template <bool transposed, typename Register, typename Move>
void move_matrices(std::string_view instruction, Register* pairs, const void* row,
                   const Move& move) {
  struct Operands {
    Register* pairs;
    std::byte* row;
  };
  const Operands own{pairs, shared_bytes(row, vector_bytes, vector_bytes, instruction)};
  with_whole_warp(instruction, own, [&](const auto& lanes) {
    for (int lane = 0; lane < warp_size; ++lane) {
      for (int element = 0; element < 8; ++element) {
        Position at{lane / 4, lane % 4 * 2 + element % 2};
        if (transposed) at = {at.col, at.row};
        using Byte = std::conditional_t<std::is_const_v<Register>, const std::byte, std::byte>;
        move(reinterpret_cast<Byte*>(lanes[lane]->pairs) + element * element_bytes,
             lanes[element / 2 * side + at.row]->row + at.col * element_bytes);
      }
    }
  });
}

constexpr auto load = [](std::byte* held, const std::byte* memory) {
  std::memcpy(held, memory, element_bytes);
};
constexpr auto store = [](const std::byte* held, std::byte* memory) {
  std::memcpy(memory, held, element_bytes);
};

}  // namespace

void ldmatrix(std::uint32_t (&pairs)[4], const void* row) {
  move_matrices<false>("ldmatrix", pairs, row, load);
}

void stmatrix(void* row, const std::uint32_t (&pairs)[4]) {
  move_matrices<false>("stmatrix", pairs, row, store);
}

void stmatrix_trans(void* row, const std::uint32_t (&pairs)[4]) {
  move_matrices<true>("stmatrix.trans", pairs, row, store);
}

}  // namespace ladder::ptx
