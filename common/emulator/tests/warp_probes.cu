/// @file
/// Shuffles, barriers, conversions, `ldmatrix`, `stmatrix`, `mma` and WMMA.

#include <mma.h>

#include <bit>

#include "common/ptx/cvt.cuh"
#include "common/ptx/global.cuh"
#include "common/ptx/matrix_move.cuh"
#include "common/ptx/mma.cuh"
#include "common/ptx/warpgroup.cuh"
#include "probe.cuh"

namespace ladder::probe {
namespace {

constexpr Grid one_warp{1, warp_size, 1024};
constexpr int square_words = 4 * warp_size;

__global__ void shuffles(Word* output, const Word* in, int width) {
  const Word own = in[threadIdx.x];
  const unsigned half = threadIdx.x < 16 ? 0xffff : 0xffff0000;
  ptx::st_global_v4(output + 4 * threadIdx.x,
                    {__shfl_sync(~0U, own, own % 64, width), __shfl_xor_sync(~0U, own, 11, width),
                     __shfl_down_sync(~0U, own, 3, width), __shfl_xor_sync(half, own, 5)});
}

__global__ void byte_perm(Word* output, const Word* in) {
  const Word* own = in + 3 * threadIdx.x;
  output[threadIdx.x] = __byte_perm(own[0], own[1], own[2] & 0x7777);
}

/// The third warpgroup leaves early, and must hold up nobody.
__global__ void barriers(Word* output) {
  auto& shared = shared_memory<Word[256]>();
  const int warpgroup = ptx::warpgroup_index();
  if (warpgroup == 2) return;
  shared[threadIdx.x] = 2 * ptx::warp_index() + (ptx::elect_sync() ? 1 : 0);
  ptx::bar_sync_warpgroup(warpgroup);
  const Word near = shared[threadIdx.x ^ 96];
  __syncthreads();
  output[threadIdx.x] = near << 8 | shared[threadIdx.x ^ 129];
}

__global__ void convert_floats(Word* output, const float* in) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  output[i] = ptx::cvt_e4m3x2(in[2 * i], in[2 * i + 1]);
}

__global__ void convert_every_half(Word* output) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  output[i] = ptx::cvt_e4m3x2(i << 16 | (0xffff - i));
}

__global__ void inverse_roots(Word* output) {
  const float root = rsqrtf(1 + 0.37F * threadIdx.x);
  put(output, &root, 1);
}

/// Each lane names another row.
__device__ Word* scattered_row(Word* square) {
  return square + (threadIdx.x * 13 + 5) % warp_size * 4;
}

__global__ void load_matrices(Word* output, const Word* in) {
  Word* square = shared_memory<Word[square_words]>();
  copy(square, in, square_words);
  Word pairs[4];
  ptx::ldmatrix(pairs, scattered_row(square));
  for (int i = 0; i < 4; ++i) output[4 * threadIdx.x + i] = pairs[i];
}

__global__ void store_matrices(Word* output, const Word* in, bool transposed) {
  Word* square = shared_memory<Word[square_words]>();
  const Word* own = in + 4 * threadIdx.x;
  const Word pairs[4] = {own[0], own[1], own[2], own[3]};
  transposed ? ptx::stmatrix_trans(scattered_row(square), pairs)
             : ptx::stmatrix(scattered_row(square), pairs);
  __syncthreads();
  copy(output, square, square_words);
}

template <typename T>
__global__ void multiply(Word* output, const Word* a, const Word* b) {
  const unsigned lane = threadIdx.x;
  const Word* own = a + 4 * lane;
  const Word left[4] = {own[0], own[1], own[2], own[3]};
  float sums[4] = {1.0F * lane, -2, 3, 4};
  if constexpr (std::is_same_v<T, e4m3>) {
    ptx::mma_m16n8k32_e4m3(sums, left, b[2 * lane], b[2 * lane + 1]);
  } else {
    ptx::mma_m16n8k16<T>(sums, left, b[2 * lane], b[2 * lane + 1]);
  }
  put(output, sums, 4);
}

template <typename T>
void multiplications(const std::string& type, const std::string& tolerance) {
  for (const bool exact : {true, false}) {
    run<multiply<T>>("mma " + type + (exact ? "" : " within " + tolerance), one_warp, square_words,
                     numbers<T>(square_words, exact), numbers<T>(square_words / 2, exact));
  }
}

/// Block `i` multiplies 16 codes, from code `16 i` on, by 1: each is alone in a row of A.
__global__ void every_e4m3_code(Word* output) {
  const unsigned lane = threadIdx.x;
  const Word code = lane % 4 == 0 ? blockIdx.x * 16 + lane / 4 : 0;
  const Word left[4] = {code, lane % 4 == 0 ? code + 8 : 0, 0, 0};
  constexpr Word one = 0x38;
  float sums[4] = {1, 1, 1, 1};
  ptx::mma_m16n8k32_e4m3(sums, left, one, 0);
  put(output + blockIdx.x * square_words, sums, 4);
}

template <typename LayoutA, typename LayoutB>
__global__ void wmma_product(Word* output, const Word* a, const Word* b,
                             nvcuda::wmma::layout_t layout) {
  using namespace nvcuda::wmma;
  fragment<matrix_a, 16, 16, 16, fp16, LayoutA> left;
  fragment<matrix_b, 16, 16, 16, fp16, LayoutB> right;
  fragment<accumulator, 16, 16, 16, float> sums;
  fill_fragment(sums, 3.0F);
  load_matrix_sync(left, reinterpret_cast<const fp16*>(a), 24);
  load_matrix_sync(right, reinterpret_cast<const fp16*>(b), 32);
  mma_sync(sums, left, right, sums);
  store_matrix_sync(reinterpret_cast<float*>(output), sums, 20, layout);
}

}  // namespace

void warp_probes() {
  for (const int width : {32, 16, 8}) {
    run<shuffles>("shuffles of width " + std::to_string(width), one_warp, square_words,
                  random_words(warp_size), width);
  }
  run<byte_perm>("byte_perm", one_warp, warp_size, random_words(3 * warp_size));
  run<barriers>("barriers and elect", {1, 384, 1024}, 256);
  run<inverse_roots>("rsqrtf within 3e-7", one_warp, warp_size);

  // From far below e4m3's range to far above it, with ties, and numbers just beside them.
  const float* floats = input(16384, [](Word bits) {
    return std::bit_cast<float>((bits & 0x80780001) | (112 + bits / 2 % 28) << 23);
  });
  run<convert_floats>("cvt from fp32", {32, 256}, 8192, floats);
  run<convert_every_half>("cvt from every fp16", {128, 256}, 32768);

  run<load_matrices>("ldmatrix", one_warp, square_words, random_words(square_words));
  run<store_matrices>("stmatrix", one_warp, square_words, random_words(square_words), false);
  run<store_matrices>("stmatrix.trans", one_warp, square_words, random_words(square_words), true);

  multiplications<fp16>("fp16", "1e-6");
  multiplications<bf16>("bf16", "1e-6");
  multiplications<e4m3>("e4m3", "1e-3");
  run<every_e4m3_code>("mma of every e4m3 code", {16, warp_size}, 16 * square_words);

  using namespace nvcuda::wmma;
  const Word* a = numbers<fp16>(192, true);
  const Word* b = numbers<fp16>(256, true);
  run<wmma_product<row_major, col_major>>("WMMA", one_warp, 320, a, b, mem_row_major);
  run<wmma_product<col_major, row_major>>("WMMA, transposed", one_warp, 320, a, b, mem_col_major);
}

}  // namespace ladder::probe
