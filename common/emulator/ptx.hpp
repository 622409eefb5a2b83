/// @file
/// The twin of every header in common/ptx, which say what each function is for. The .cpp file that
/// a heading names says what the instruction does.
#pragma once

#include <cuda.h>

#include <type_traits>

#include "common/core/fp8.hpp"
#include "common/emulator/builtins.hpp"

namespace ladder::emulator {

enum class Format : std::uint8_t { fp16, bf16, e4m3 };

template <typename T>
constexpr Format format_of = std::is_same_v<T, fp16>   ? Format::fp16
                             : std::is_same_v<T, bf16> ? Format::bf16
                                                       : Format::e4m3;

void cp_async_wait(int pending);
void tma_store_wait(int pending);
void mma(Format format, float* sums, const std::uint32_t* a, std::uint32_t b0, std::uint32_t b1);
void start_wmma_access(const void* matrix, std::size_t pitch);
void wgmma(Format format, int width, float* sums, std::uint64_t a, std::uint64_t b,
           bool accumulate);
void wgmma_wait(int pending);

}  // namespace ladder::emulator

namespace ladder::ptx {

// barriers.cpp and warp.cpp
constexpr int warpgroup_warps = 4;
constexpr int warpgroup_size = warpgroup_warps * warp_size;
inline int warp_index() { return __shfl_sync(~0U, static_cast<int>(threadIdx.x / warp_size), 0); }
inline int warpgroup_index() { return warp_index() / warpgroup_warps; }
bool elect_one();
void warpgroup_sync(int warpgroup);
void cluster_sync();

// addresses.cpp
std::uint32_t shared_address(const void* pointer);
std::uint32_t address_in(int rank, const void* local);
int cluster_rank();
void store_global(void* global, uint4 bits);
template <typename T>
T& keep_address(T& shared) {
  __syncwarp();
  return shared;
}
inline int keep_value(int value) { return __shfl_xor_sync(~0U, value, 0); }

// mbarrier.cpp
using Barrier = std::uint64_t;
void mbarrier_init(Barrier& barrier, int arrivals);
void mbarrier_arrive(Barrier& barrier);
void mbarrier_arrive_expect(Barrier& barrier, int bytes);
void mbarrier_arrive_in(int rank, Barrier& barrier);
void mbarrier_wait(Barrier& barrier, int parity);
void store_async(std::uint32_t target, const float (&values)[4], std::uint32_t barrier);

// cp_async.cpp
void cp_async(void* shared, const void* global, int valid_bytes = 16);
void cp_async_float(float* shared, const float* global);
void cp_async_arrive(Barrier& barrier);
void cp_async_commit();
template <int pending>
void cp_async_wait() {
  emulator::cp_async_wait(pending);
}

// tma.cpp
struct CachePolicy {
  std::uint64_t bits;
};
void tma_load(void* shared, const CUtensorMap& map, Position at, Barrier& barrier,
              CachePolicy policy = {});
void tma_load_multicast(void* shared, const CUtensorMap& map, Position at, Barrier& barrier,
                        int blocks, CachePolicy policy = {});
void tma_load_bytes(void* shared, const void* global, std::uint32_t bytes, Barrier& barrier);
void tma_store(const CUtensorMap& map, Position at, const void* shared);
inline void tma_store(const CUtensorMap& map, Position at, const void* shared, CachePolicy) {
  tma_store(map, at, shared);
}
void tma_store_commit();
template <int pending>
void tma_store_wait() {
  emulator::tma_store_wait(pending);
}

// matrix_move.cpp
void ldmatrix(std::uint32_t (&pairs)[4], const void* row);
void stmatrix(void* row, const std::uint32_t (&pairs)[4]);
void stmatrix_transposed(void* row, const std::uint32_t (&pairs)[4]);

// numbers.cpp
std::uint16_t to_e4m3_pair(float first, float second);
std::uint16_t to_e4m3_pair(std::uint32_t halves);

// mma.cpp
constexpr int mma_m = 16;
constexpr int mma_n = 8;
constexpr int mma_k = 16;
template <typename T>
void mma(float (&sums)[4], const std::uint32_t (&a)[4], std::uint32_t b0, std::uint32_t b1) {
  emulator::mma(emulator::format_of<T>, sums, a, b0, b1);
}
inline void mma_e4m3(float (&sums)[4], const std::uint32_t (&a)[4], std::uint32_t b0,
                     std::uint32_t b1) {
  mma<e4m3>(sums, a, b0, b1);
}

// wgmma.cpp
constexpr int wgmma_m = 64;
constexpr int wgmma_k_bytes = 32;
template <int width>
using WgmmaSums = float[width / 8][4];
template <typename T, int width>
void wgmma(WgmmaSums<width>& sums, std::uint64_t a, std::uint64_t b, bool accumulate) {
  emulator::wgmma(emulator::format_of<T>, width, &sums[0][0], a, b, accumulate);
}
void wgmma_commit();
template <int pending>
void wgmma_wait() {
  emulator::wgmma_wait(pending);
}
template <int pending = 0, int groups>
void wgmma_finish(float (& /*sums*/)[groups][4]) {
  wgmma_wait<pending>();
}

// These do nothing here. Every write is seen at once, there are no caches and no registers to
// count, and a kernel starts only when the one before it has finished.
inline void fence_mbarrier_init() {}
inline void fence_async_proxy() {}
inline void wgmma_fence() {}
inline void prefetch_l2(const void* /*global*/) {}
inline void prefetch_tensor_map(const CUtensorMap& /*map*/) {}
inline CachePolicy evict_first() { return {}; }
inline void allow_next_kernel() {}
inline void wait_for_previous_kernel() {}
inline bool can_wait_on(int /*architecture*/) { return true; }
template <int count>
void shrink_registers() {}
template <int count>
void grow_registers() {}

}  // namespace ladder::ptx
