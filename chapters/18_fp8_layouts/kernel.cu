/// @file
/// Chapter 18: operands as others store them, and the price of precision.
///
/// FP8 wgmma reads only K-major e4m3. So one kernel first transposes A and B into the workspace,
/// converting them on the way, and chapter 17's kernel does the rest.

#include <cstring>
#include <type_traits>

#include "chapters/17_fp8_wgmma/kernel.hpp"
#include "common/core/launch.cuh"
#include "common/ptx/cvt.cuh"
#include "common/tile/tile_order.hpp"
#include "common/tile/vector_access.cuh"
#include "common/tile/warp_layout.hpp"
#include "kernel.hpp"

namespace ladder::fp8_layouts {
namespace {

constexpr int tile_side = 128;  // A block transposes a square tile with this side.
constexpr int threads = 256;
/// A thread loads `k_per_thread` 32-bit words. Each holds four neighbouring rows at one value of k.
constexpr int word_bytes = 4;
constexpr int k_per_thread = tile_side / (threads / warp_size);
static_assert(word_bytes * warp_size == tile_side, "a warp reads whole lines");

/// Reinterprets a register as an f16x2: two fp16 values, which one instruction works on together.
__device__ __half2 as_f16x2(std::uint32_t bits) {
  __half2_raw raw;
  std::memcpy(&raw, &bits, sizeof bits);
  return raw;
}

/// Converts two FP8 codes to an f16x2. The codes are in bytes 1 and 3 of `codes`, the upper byte of
/// each 16 bits. Shifting a code's exponent and fraction into fp16's fields gives its value times a
/// power of two, subnormals included, and multiplying by `rebias` removes that factor.
template <typename From>
__device__ std::uint32_t widen(std::uint32_t codes) {
  constexpr std::uint32_t signs = 0x80008000;
  constexpr std::uint32_t magnitudes = 0x7f007f00;
  constexpr bool fnuz = std::is_same_v<From, e4m3fnuz>;
  static_assert(fnuz || std::is_same_v<From, e4m3>);
  constexpr float rebias = 1 << (15 - (fnuz ? 8 : 7));
  constexpr std::uint32_t ones = 0x3c003c00;
  const __half2 value =
      __hmul2(as_f16x2((codes & signs) | (codes & magnitudes) >> 1), __float2half2_rn(rebias));
  // The XOR turns NaN's code, and no other, into 1.0. Comparing with 1.0 then gives a mask of 16
  // ones, which is an fp16 NaN.
  const std::uint32_t marked = fnuz ? (codes & (signs | magnitudes)) ^ signs ^ ones
                                    : (codes & magnitudes) ^ magnitudes ^ ones;
  const __half2_raw raw = value;
  std::uint32_t bits = 0;
  std::memcpy(&bits, &raw, sizeof bits);
  return bits | __heq2_mask(as_f16x2(marked), as_f16x2(ones));
}

/// Loads the word at (k, row) of the source byte by byte, with zeros for what lies outside.
template <typename From>
__device__ std::uint32_t load_word(const Matrix<const From>& source, int k, int row) {
  std::uint32_t bytes = 0;
#pragma unroll 1
  for (int i = 0; i < word_bytes && source.contains(k, row + i); ++i) {
    bytes |= std::uint32_t{source(k, row + i).bits} << 8 * i;
  }
  return bytes;
}

/// Takes byte `i` of each of `words`, and converts those codes to `To`. The result is a vector of
/// neighbouring values of k, in one row of the target.
template <typename From, typename To>
__device__ Vector<To> gather(const std::uint32_t* words, int i) {
  // This selector moves byte `i` of two words to bytes 1 and 3, where `widen` expects them.
  const std::uint32_t selector = (word_bytes + i) << 12 | i << 4;
  std::conditional_t<std::is_same_v<To, fp16>, std::uint32_t, std::uint16_t>
      pairs[vector_size<To> / 2];
#pragma unroll
  for (int p = 0; p < vector_size<To> / 2; ++p) {
    const std::uint32_t f16x2 = widen<From>(__byte_perm(words[2 * p], words[2 * p + 1], selector));
    if constexpr (std::is_same_v<To, fp16>) {
      pairs[p] = f16x2;
    } else {
      static_assert(std::is_same_v<To, e4m3>);
      pairs[p] = ptx::cvt_e4m3x2(f16x2);
    }
  }
  Vector<To> vector;
  std::memcpy(static_cast<void*>(&vector), pairs, vector_bytes);
  return vector;
}

/// The converted tile in shared memory, K-major, in 16-byte chunks.
template <typename To>
using Tile = Vector<To>[tile_side][tile_side / vector_size<To>];

/// Returns the tile's chunk that starts at (row, k). Neighbouring lanes write rows that are four
/// apart, so the swizzle takes `row / word_bytes`, which spreads their chunks over the banks.
template <typename To>
__device__ Vector<To>& chunk(Tile<To>& tile, int row, int k) {
  return tile[row][swizzle_chunk(row / word_bytes, k / vector_size<To>)];
}

/// Transposes and converts the tile at the top left of `source` to the top left of `target`.
template <typename From, typename To>
__device__ void transpose_tile(const Matrix<const From>& source, const Matrix<To>& target) {
  auto& tile = shared_memory<Tile<To>>();
  const int row = threadIdx.x % warp_size * word_bytes;
  const int k = threadIdx.x / warp_size * k_per_thread;

  std::uint32_t words[k_per_thread];
  if (whole_tile(source, 1, 1) && source.contains(k + k_per_thread - 1, row + word_bytes - 1)) {
#pragma unroll
    for (int j = 0; j < k_per_thread; ++j) {
      words[j] = *reinterpret_cast<const std::uint32_t*>(&source(k + j, row));
    }
  } else {
#pragma unroll
    for (int j = 0; j < k_per_thread; ++j) words[j] = load_word(source, k + j, row);
  }
#pragma unroll
  for (int i = 0; i < word_bytes; ++i) {
#pragma unroll
    for (int j = 0; j < k_per_thread; j += vector_size<To>) {
      store_vector(chunk<To>(tile, row + i, k + j).element, gather<From, To>(&words[j], i));
    }
  }
  __syncthreads();
  // The target's rows are padded to whole vectors, so a vector is stored whole or not at all.
#pragma unroll
  for (int v = 0; v < tile_side * tile_side / vector_size<To>; v += threads) {
    const Position at = vector_position<To>(v + threadIdx.x, tile_side);
    if (target.contains(at.row, at.col)) {
      store_global(&target(at.row, at.col), load_vector(chunk<To>(tile, at.row, at.col).element));
    }
  }
}

/// One operand: as the caller stores it, and its K-major copy in the workspace.
template <typename From, typename To>
struct Transposition {
  Matrix<const From> source;
  Matrix<To> target;
};

/// Transposes both operands in one launch. The first `a_tiles` blocks take A, and the others B.
template <typename From, typename To>
__global__ void __launch_bounds__(threads)
    transpose_kernel(Transposition<From, To> a, Transposition<From, To> b, unsigned a_tiles) {
  const auto [source, target] = blockIdx.x < a_tiles ? a : b;
  const auto [k, row] = tile_corner(source, tile_side, tile_side,
                                    blockIdx.x < a_tiles ? blockIdx.x : blockIdx.x - a_tiles);
  transpose_tile(source.from(k, row), target.from(row, k));
}

/// Returns the stride of a row in the workspace: K rounded up to 16 bytes, as TMA needs.
template <typename To>
std::int64_t padded(int k) {
  return round_up(std::int64_t{k}, vector_size<To>);
}

template <typename From>
bool overlaps_an_operand(const ColumnMajorGemm<From>& args, const Footprint& scratch) {
  const auto hits = [&](const auto& matrix) { return overlap(Footprint(matrix), scratch); };
  return hits(args.a_transposed) || hits(args.b_transposed) || hits(args.a_scale.stored()) ||
         hits(args.b_scale.stored()) || hits(args.c);
}

/// Copies A and B to the workspace as K-major `To`, and runs chapter 17's kernel on the copies.
template <typename To, typename From>
Status convert_and_multiply(const ColumnMajorGemm<From>& args, const Context& context) {
  if (const auto status = early_exit(args, context)) return *status;
  const int k = args.a_transposed.rows;
  const std::int64_t stride = padded<To>(k);
  const Matrix<To> a{static_cast<To*>(context.workspace), args.c.rows, k, stride};
  if (context.workspace_bytes / sizeof(To) / stride < 1ULL * args.c.rows + args.c.cols ||
      a.data == nullptr || !a.rows_aligned()) {
    return Status::refused("this needs a 16-byte-aligned workspace of workspace_bytes(M, N, K)");
  }
  const Matrix<To> b{a.data + a.rows * stride, args.c.cols, k, stride};
  if (overlaps_an_operand(args, Footprint(a)) || overlaps_an_operand(args, Footprint(b))) {
    return Status::refused("the workspace overlaps an operand");
  }

  const std::int64_t a_tiles = tile_count(a, tile_side, tile_side);
  const Grid grid{a_tiles + tile_count(b, tile_side, tile_side), threads, sizeof(Tile<To>)};
  const Status status = launch<transpose_kernel<From, To>>(
      grid, context, Transposition<From, To>{args.a_transposed, a},
      Transposition<From, To>{args.b_transposed, b}, static_cast<unsigned>(a_tiles));
  if (!status.ok()) return status;
  return fp8_wgmma::gemm(ScaledGemm<To>{{a.data, a.rows, k, stride},
                                        {b.data, b.rows, k, stride},
                                        args.a_scale,
                                        args.b_scale,
                                        args.c},
                         context);
}

}  // namespace

std::size_t workspace_bytes(int m, int n, int k) {
  return (std::size_t{1} * m + n) * padded<fp16>(k) * sizeof(fp16);
}

template <typename T>
Status precise(const ColumnMajorGemm<T>& args, const Context& context) {
  return convert_and_multiply<fp16>(args, context);
}

template <typename T>
Status fast(const ColumnMajorGemm<T>& args, const Context& context) {
  return convert_and_multiply<e4m3>(args, context);
}

template Status precise(const ColumnMajorGemm<e4m3>&, const Context&);
template Status precise(const ColumnMajorGemm<e4m3fnuz>&, const Context&);
template Status fast(const ColumnMajorGemm<e4m3>&, const Context&);
template Status fast(const ColumnMajorGemm<e4m3fnuz>&, const Context&);

Tiling tiling() { return fp8_wgmma::tiling(); }

}  // namespace ladder::fp8_layouts
