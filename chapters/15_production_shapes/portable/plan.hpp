/// @file
/// The tiles of chapter 15's portable kernel, which needs only sm_80.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "common/core/gemm.hpp"
#include "common/core/workspace.hpp"

namespace ladder::portable {

/// The sizes that one kernel is compiled for. Every tile fits in the 99 KiB of sm_86 and sm_89.
struct Tile {
  int block_m;
  int block_n;
  int block_k;
  int warp_m;
  int warp_n;
  int warps_k;  ///< This many warps take the same part of C, and divide each K tile among them.
  int stages;
  bool general;  ///< Whether it is also compiled for a B that is K×N, and for unaligned rows.

  [[nodiscard]] __host__ __device__ constexpr int threads() const {
    return block_m / warp_m * (block_n / warp_n) * warps_k * warp_size;
  }

  /// Returns how many blocks fit in an SM's registers. A thread with a large accumulator needs up
  /// to 255 of them, and otherwise gets by on 128.
  [[nodiscard]] __host__ __device__ constexpr int blocks_per_sm() const {
    return (warp_m * warp_n > 32 * 48 ? 256 : 512) / threads();
  }
};

// clang-format off
constexpr std::array tiles{
  //      block          warp     warps_k  stages  general
  Tile{ 16,  32, 256,   16, 32,     8,      4,     false},
  Tile{ 16,  64, 128,   16, 32,     4,      4,     true},
  Tile{ 32,  64, 128,   32, 32,     4,      4,     true},
  Tile{ 64,  64, 128,   32, 64,     4,      3,     false},
  Tile{ 64,  96,  64,   32, 48,     2,      4,     false},
  Tile{ 64, 128,  64,   32, 64,     2,      4,     true},
  Tile{128,  64,  64,   64, 32,     2,      4,     false},
  Tile{128, 128,  64,   64, 64,     1,      3,     true},
};
// clang-format on

struct Plan {
  int tile = 0;    ///< Its index in `tiles`.
  int splits = 1;  ///< Above 1, this many blocks split K, and add their partials in the workspace.
};

/// Returns whether rows start on 8 bytes, which is enough for the kernels that use `ldmatrix`.
template <typename T>
bool rows_half_aligned(const Matrix<T>& matrix) {
  constexpr int bytes = vector_bytes / 2;
  return reinterpret_cast<std::uintptr_t>(matrix.data) % bytes == 0 &&
         matrix.stride * sizeof(T) % bytes == 0;
}

/// Returns how much workspace the plan's partials take when C is M×N.
inline std::size_t workspace_bytes(const Plan& plan, int m, int n) {
  return plan.splits > 1 ? plan.splits * workspace_bytes_for<float>(m, n) : 0;
}

/// Returns the plan's variant name, such as "portable 16x64 splits=2".
inline std::string name_of(const Plan& plan) {
  const Tile& tile = tiles.at(plan.tile);
  return "portable " + std::to_string(tile.block_m) + "x" + std::to_string(tile.block_n) +
         " splits=" + std::to_string(plan.splits);
}

/// Computes C = A·Bᵀ in fp16 or bf16, with fp32 accumulation, divided as the plan says.
template <typename T>
Status run(const Plan& plan, const AnyGemm<T>& args, const Context& context);

}  // namespace ladder::portable
