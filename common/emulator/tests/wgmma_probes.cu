/// @file
/// `wgmma`, with each type and each kind of descriptor.

#include "common/ptx/tma.cuh"
#include "common/ptx/wgmma.cuh"
#include "probe.cuh"

namespace ladder::probe {
namespace {

constexpr int shared_words = 11 << 10;
constexpr int b_start = 10 << 10;

/// A descriptor's fields, in bytes. `start` counts from the beginning of shared memory.
struct Fields {
  std::uint64_t start, leading, stride, swizzle;

  [[nodiscard]] __device__ std::uint64_t at(std::uint32_t address) const {
    return ((address + start) / 16 & 0x3fff) | leading / 16 << 16 | stride / 16 << 32 |
           swizzle << 62;
  }
};

/// The first product replaces the sums. The second, in a group of its own, adds to them.
template <typename T, int width>
__global__ void __launch_bounds__(ptx::warpgroup_size)
    multiply(Word* output, const Word* in, Fields fields) {
  Word* shared = shared_memory<Word[shared_words]>();
  copy(shared, in, shared_words);
  ptx::fence_proxy_async();
  __syncthreads();
  const std::uint32_t address = ptx::cvta_to_shared(shared);
  ptx::WgmmaAccumulator<width> sums;
  for (int i = 0; i < width / 2; ++i) sums[i / 4][i % 4] = 100;
  ptx::wgmma_fence();
  ptx::wgmma_mma_async<T, width>(sums, fields.at(address), fields.at(address + b_start), false);
  ptx::wgmma_commit_group();
  ptx::wgmma_mma_async<T, width>(sums, fields.at(address + 1024),
                                 fields.at(address + b_start - 1024), true);
  ptx::wgmma_commit_group();
  ptx::wgmma_wait_group<0>(sums);
  put(output, &sums[0][0], width / 2);
}

template <typename T, int width>
void product(const std::string& name, const Fields& fields, bool exact = true) {
  run<multiply<T, width>>("wgmma " + name, {1, ptx::warpgroup_size, shared_words * sizeof(Word)},
                          ptx::wgmma_m * width, numbers<T>(shared_words, exact), fields);
}

template <typename T>
void products(const std::string& type, const std::string& tolerance) {
  constexpr Fields usual{0, 16, 1024, 1};
  product<T, 8>(type + ", width 8", usual);
  product<T, 256>(type + ", width 256", usual);
  product<T, 24>(type + ", further along K", {96, 16, 1024, 1});
  product<T, 24>(type + ", span 64", {32, 16, 512, 2});
  product<T, 24>(type + ", span 64, padded", {0, 16, 1024, 2});
  product<T, 24>(type + ", span 32", {0, 16, 256, 3});
  product<T, 24>(type + ", unswizzled", {0, 128, 256, 0});
  product<T, 24>(type + ", unswizzled, padded", {16, 400, 144, 0});
  product<T, 24>(type + " within " + tolerance, usual, false);
}

}  // namespace

void wgmma_probes() {
  products<fp16>("fp16", "1e-6");
  products<bf16>("bf16", "1e-6");
  products<e4m3>("e4m3", "1e-3");
}

}  // namespace ladder::probe
