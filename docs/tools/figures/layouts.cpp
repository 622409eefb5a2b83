/// @file
/// Prints what the kernels' own index functions give, for the lessons' figures to draw.
/// Each line is a function's name and one result; the results are in the order of the arguments.

#include <cuda_occupancy.h>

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
    print("square_row_transposed", square_row_transposed(lane));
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

/// Prints a block's threads, registers and shared bytes, and then the blocks that an H100's SM has
/// room for by its threads, its registers, its shared memory and its count of blocks. These come
/// from NVIDIA's own calculator.
void print_block_limits(int threads, int registers, int shared_bytes) {
  cudaOccDeviceProp h100;
  h100.computeMajor = 9;
  h100.numSms = 132;
  h100.warpSize = warp_size;
  h100.maxThreadsPerBlock = 1024;
  h100.maxThreadsPerMultiprocessor = 2048;
  h100.regsPerBlock = h100.regsPerMultiprocessor = 64 << 10;
  h100.sharedMemPerBlock = h100.sharedMemPerBlockOptin = 227 << 10;
  h100.sharedMemPerMultiprocessor = 228 << 10;
  h100.reservedSharedMemPerBlock = 1 << 10;
  cudaOccFuncAttributes kernel;
  kernel.maxThreadsPerBlock = threads;
  kernel.numRegs = registers;
  const cudaOccDeviceState state;
  cudaOccResult fit{};
  cudaOccMaxActiveBlocksPerMultiprocessor(&fit, &h100, &kernel, &state, threads, shared_bytes);
  std::cout << "block_limits " << threads << ' ' << registers << ' ' << shared_bytes << ' '
            << fit.blockLimitWarps << ' ' << fit.blockLimitRegs << ' ' << fit.blockLimitSharedMem
            << ' ' << fit.blockLimitBlocks << '\n';
}

void print_occupancy() {
  for (const int threads : {1, 32, 33, 96, 160, 256, 384, 1000, 1024}) {
    for (const int registers : {1, 32, 33, 64, 65, 80, 128, 168, 169, 255}) {
      for (const int kib : {0, 8, 48, 113, 114, 227})
        print_block_limits(threads, registers, kib << 10);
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
  ladder::print_occupancy();
}
