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
void mma(Format format, float* acc, const std::uint32_t* a, std::uint32_t b0, std::uint32_t b1);
void start_wmma_access(const void* matrix, std::size_t pitch);
void wgmma(Format format, int width, float* acc, std::uint64_t a, std::uint64_t b, bool accumulate);
void wgmma_wait(int pending);

}  // namespace ladder::emulator

namespace ladder::ptx {

// barriers.cpp and warp.cpp
constexpr int warpgroup_warps = 4;
constexpr int warpgroup_size = warpgroup_warps * warp_size;
inline int warp_index() { return __shfl_sync(~0U, static_cast<int>(threadIdx.x / warp_size), 0); }
inline int warpgroup_index() { return warp_index() / warpgroup_warps; }
bool elect_sync();
void bar_sync_warpgroup(int warpgroup);
void barrier_cluster_relaxed();

// addresses.cpp
std::uint32_t cvta_to_shared(const void* pointer);
std::uint32_t mapa(int rank, const void* local);
int cluster_ctarank();
void st_global_v4(void* global, uint4 bits);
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
void mbarrier_arrive_expect_tx(Barrier& barrier, int bytes);
void mbarrier_arrive_cluster(int rank, Barrier& barrier);
void mbarrier_wait_parity(Barrier& barrier, int parity);
void st_async(std::uint32_t target, const float (&values)[4], std::uint32_t barrier);

// cp_async.cpp
void cp_async(void* shared, const void* global, int valid_bytes = 16);
void cp_async_float(float* shared, const float* global);
void cp_async_mbarrier_arrive_noinc(Barrier& barrier);
void cp_async_commit_group();
template <int pending>
void cp_async_wait_group() {
  emulator::cp_async_wait(pending);
}

// tma.cpp
struct CachePolicy {
  std::uint64_t bits;
};
void cp_async_bulk_tensor_load(void* shared, const CUtensorMap& map, Position at, Barrier& barrier,
                               CachePolicy policy = {});
void cp_async_bulk_tensor_multicast(void* shared, const CUtensorMap& map, Position at,
                                    Barrier& barrier, int blocks, CachePolicy policy = {});
void cp_async_bulk(void* shared, const void* global, std::uint32_t bytes, Barrier& barrier);
void cp_async_bulk_tensor_store(const CUtensorMap& map, Position at, const void* shared);
inline void cp_async_bulk_tensor_store(const CUtensorMap& map, Position at, const void* shared,
                                       CachePolicy) {
  cp_async_bulk_tensor_store(map, at, shared);
}
void cp_async_bulk_commit_group();
template <int pending>
void cp_async_bulk_wait_group_read() {
  emulator::tma_store_wait(pending);
}

// matrix_move.cpp
void ldmatrix(std::uint32_t (&pairs)[4], const void* row);
void stmatrix(void* row, const std::uint32_t (&pairs)[4]);
void stmatrix_trans(void* row, const std::uint32_t (&pairs)[4]);

// numbers.cpp
std::uint16_t cvt_e4m3x2(float first, float second);
std::uint16_t cvt_e4m3x2(std::uint32_t f16x2);

// mma.cpp
constexpr int mma_m = 16;
constexpr int mma_n = 8;
constexpr int mma_k = 16;
template <typename T>
void mma_m16n8k16(float (&acc)[4], const std::uint32_t (&a)[4], std::uint32_t b0,
                  std::uint32_t b1) {
  emulator::mma(emulator::format_of<T>, acc, a, b0, b1);
}
inline void mma_m16n8k32_e4m3(float (&acc)[4], const std::uint32_t (&a)[4], std::uint32_t b0,
                              std::uint32_t b1) {
  emulator::mma(emulator::Format::e4m3, acc, a, b0, b1);
}

// wgmma.cpp
constexpr int wgmma_m = 64;
constexpr int wgmma_k_bytes = 32;
template <int width>
using WgmmaAccumulator = float[width / 8][4];
template <typename T, int width>
void wgmma_mma_async(WgmmaAccumulator<width>& acc, std::uint64_t a, std::uint64_t b,
                     bool accumulate) {
  emulator::wgmma(emulator::format_of<T>, width, &acc[0][0], a, b, accumulate);
}
void wgmma_commit_group();
template <int pending>
void wgmma_wait_group() {
  emulator::wgmma_wait(pending);
}
template <int pending, int groups>
void wgmma_wait_group(float (& /*sums*/)[groups][4]) {
  wgmma_wait_group<pending>();
}

// These do nothing here. Every write is seen at once, there are no caches and no registers to
// count, and a kernel starts only when the one before it has finished.
inline void fence_mbarrier_init() {}
inline void fence_proxy_async() {}
inline void wgmma_fence() {}
inline void prefetch_global_l2(const void* /*global*/) {}
inline void prefetch_tensormap(const CUtensorMap& /*map*/) {}
inline CachePolicy createpolicy_evict_first() { return {}; }
inline void griddepcontrol_launch_dependents() {}
inline void griddepcontrol_wait() {}
inline bool has_griddepcontrol(int /*architecture*/) { return true; }
template <int count>
void setmaxnreg_dec() {}
template <int count>
void setmaxnreg_inc() {}

}  // namespace ladder::ptx
