/// @file
/// Prints what the kernels' own index functions give, for the lessons' figures to draw.
/// Each line is a function's name and one result; the results are in the order of the arguments.

#include <array>
#include <iostream>

#include "common/core/fp8.hpp"
#include "common/tile/descriptor.hpp"
#include "common/tile/fragment.hpp"
#include "common/tile/pipeline_state.hpp"
#include "common/tile/swizzle.hpp"
#include "common/tile/tile_order.hpp"
#include "common/tile/warp_layout.hpp"

namespace ladder {
namespace {

void print(const char* name, Position at) {
  std::cout << name << ' ' << at.row << ' ' << at.col << '\n';
}

void print_lanes() {
  constexpr int lanes_n = 8;
  constexpr int block_m = 128;
  for (int lane = 0; lane < warp_size; ++lane) {
    print("lane_position", lane_position(lane, lanes_n));
    print("a_vector_position", a_vector_position(lane, block_m));
    print("square_row", square_row(lane));
    for (int index = 0; index < 4; ++index) {
      print("fragment_position", fragment_position(lane, index));
    }
  }
  std::cout << "transposed_padding " << transposed_padding << '\n';
}

void print_tiles() {
  constexpr int side = 32;
  const Matrix<float> c{nullptr, 80, 112, 112};
  for (int block = 0; block < tile_count(c, side, side); ++block) {
    print("tile_corner", tile_corner(c, side, side, block));
  }
  const TileScheduler scheduler{16, 16, 8};  // Chapter 13's tiles for a C of 4096 by 4096.
  for (int index = 0; index < scheduler.count(); ++index) print("tile_scheduler", scheduler[index]);
}

void print_stages() {
  for (int row = 0; row < swizzle_chunks; ++row) {
    for (int chunk = 0; chunk < swizzle_chunks; ++chunk) {
      print("swizzle_chunk", {row, swizzle_chunk(row, chunk)});
    }
  }
  constexpr int stages = 4;
  PipelineState state;
  for (int tile = 0; tile < 3 * stages; ++tile, state.advance(stages)) {
    print("pipeline_state", {state.stage, state.phase});
  }
  std::cout << "matrix_descriptor " << matrix_descriptor(0x4000) << '\n';
}

void print_scales() {
  constexpr int rows = 4;
  constexpr int k_blocks = 3;
  std::array<float, std::size_t{rows} * k_blocks> memory{};
  const auto plain = Scales<float>::plain({memory.data(), rows, k_blocks, k_blocks});
  const auto transposed = Scales<float>::transposed({memory.data(), k_blocks, rows, rows});
  for (int row = 0; row < rows; ++row) {
    for (int k = 0; k < k_blocks; ++k) {
      std::cout << "scales " << row << ' ' << k << ' ' << &plain(row, k) - memory.data() << ' '
                << &transposed(row, k) - memory.data() << '\n';
    }
  }
}

}  // namespace
}  // namespace ladder

int main() {
  ladder::print_lanes();
  ladder::print_tiles();
  ladder::print_stages();
  ladder::print_scales();
}
