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

constexpr int side = 128;  // Of a block's tile.
constexpr int threads = 256;
constexpr int word = 4;                            // A thread reads one word of rows from each of
constexpr int run = side / (threads / warp_size);  // this many values of k.
static_assert(word * warp_size == side, "a warp reads whole lines");

__device__ __half2 as_halves(std::uint32_t bits) {
  __half2_raw raw;
  std::memcpy(&raw, &bits, sizeof bits);
  return raw;
}

/// Two FP8 codes, in the upper bytes of a register's halves, as two fp16 values. Moving the
/// exponent and fraction into place gives the value times a power of two, subnormals included.
template <typename From>
__device__ std::uint32_t widen(std::uint32_t codes) {
  constexpr std::uint32_t signs = 0x80008000;
  constexpr std::uint32_t magnitudes = 0x7f007f00;
  constexpr bool fnuz = std::is_same_v<From, e4m3fnuz>;
  static_assert(fnuz || std::is_same_v<From, e4m3>);
  constexpr float rebias = 1 << (15 - (fnuz ? 8 : 7));
  constexpr std::uint32_t ones = 0x3c003c00;
  const __half2 value =
      __hmul2(as_halves((codes & signs) | (codes & magnitudes) >> 1), __float2half2_rn(rebias));
  // The XOR turns NaN's code, and no other, into 1.0. A comparison then gives a half of all ones,
  // which is a NaN.
  const std::uint32_t marked = fnuz ? (codes & (signs | magnitudes)) ^ signs ^ ones
                                    : (codes & magnitudes) ^ magnitudes ^ ones;
  const __half2_raw raw = value;
  std::uint32_t bits = 0;
  std::memcpy(&bits, &raw, sizeof bits);
  return bits | __heq2_mask(as_halves(marked), as_halves(ones));
}

/// The word at (k, row) of the source, with zeros for what lies outside.
template <typename From>
__device__ std::uint32_t load_word(const Matrix<const From>& source, int k, int row) {
  std::uint32_t bytes = 0;
#pragma unroll 1
  for (int i = 0; i < word && source.contains(k, row + i); ++i) {
    bytes |= std::uint32_t{source(k, row + i).bits} << 8 * i;
  }
  return bytes;
}

/// Byte `i` of each of `words`, converted: a run along K of one row of the target.
template <typename From, typename To>
__device__ Vector<To> gather(const std::uint32_t* words, int i) {
  const std::uint32_t both_to_upper_bytes = (word + i) << 12 | i << 4;
  std::conditional_t<std::is_same_v<To, fp16>, std::uint32_t, std::uint16_t>
      pairs[vector_size<To> / 2];
#pragma unroll
  for (int p = 0; p < vector_size<To> / 2; ++p) {
    const std::uint32_t halves =
        widen<From>(__byte_perm(words[2 * p], words[2 * p + 1], both_to_upper_bytes));
    if constexpr (std::is_same_v<To, fp16>) {
      pairs[p] = halves;
    } else {
      static_assert(std::is_same_v<To, e4m3>);
      pairs[p] = ptx::cvt_e4m3x2(halves);
    }
  }
  Vector<To> vector;
  std::memcpy(static_cast<void*>(&vector), pairs, vector_bytes);
  return vector;
}

template <typename To>
using Tile = Vector<To>[side][side / vector_size<To>];

/// Neighbouring lanes write rows that are a word apart, so those are what the swizzle tells apart.
template <typename To>
__device__ Vector<To>& chunk(Tile<To>& tile, int row, int k) {
  return tile[row][swizzle_chunk(row / word, k / vector_size<To>)];
}

template <typename From, typename To>
__device__ void transpose_tile(const Matrix<const From>& source, const Matrix<To>& target) {
  auto& tile = shared_memory<Tile<To>>();
  const int row = threadIdx.x % warp_size * word;
  const int k = threadIdx.x / warp_size * run;

  std::uint32_t words[run];
  if (whole_tile(source, 1, 1) && source.contains(k + run - 1, row + word - 1)) {
#pragma unroll
    for (int j = 0; j < run; ++j) {
      words[j] = *reinterpret_cast<const std::uint32_t*>(&source(k + j, row));
    }
  } else {
#pragma unroll
    for (int j = 0; j < run; ++j) words[j] = load_word(source, k + j, row);
  }
#pragma unroll
  for (int i = 0; i < word; ++i) {
#pragma unroll
    for (int j = 0; j < run; j += vector_size<To>) {
      store_vector(chunk<To>(tile, row + i, k + j).element, gather<From, To>(&words[j], i));
    }
  }
  __syncthreads();
  // The target's rows are padded to whole vectors, so a vector is stored whole or not at all.
#pragma unroll
  for (int v = 0; v < side * side / vector_size<To>; v += threads) {
    const Position at = vector_position<To>(v + threadIdx.x, side);
    if (target.contains(at.row, at.col)) {
      store_global(&target(at.row, at.col), load_vector(chunk<To>(tile, at.row, at.col).element));
    }
  }
}

template <typename From, typename To>
struct Transposition {
  Matrix<const From> source;
  Matrix<To> target;
};

/// One launch for both operands: the first `a_tiles` blocks take A.
template <typename From, typename To>
__global__ void __launch_bounds__(threads)
    transpose_kernel(Transposition<From, To> a, Transposition<From, To> b, unsigned a_tiles) {
  const auto [source, target] = blockIdx.x < a_tiles ? a : b;
  const auto [k, row] =
      tile_corner(source, side, side, blockIdx.x < a_tiles ? blockIdx.x : blockIdx.x - a_tiles);
  transpose_tile(source.from(k, row), target.from(row, k));
}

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

  const std::int64_t a_tiles = tile_count(a, side, side);
  const Grid grid{a_tiles + tile_count(b, side, side), threads, sizeof(Tile<To>)};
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
