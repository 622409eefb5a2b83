/// @file
/// `cp.async.bulk.tensor` (sm_90): one thread asks the Tensor Memory Accelerator to copy a whole
/// box of a matrix. The box's size and swizzle are in the tensor map; see tile/tensor_map.hpp.
#pragma once

#include <cuda.h>

#include <cuda/ptx>

#include "common/core/integer.hpp"
#include "common/ptx/mbarrier.cuh"

namespace ladder::ptx {

/// Fetches a tensor map ahead of its first use.
__device__ inline void prefetch_tensormap(const CUtensorMap& map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map) : "memory");
}

/// Starts to load the box whose corner is `at`. What lies outside the matrix arrives as zeros.
/// The barrier counts the bytes of the whole box.
__device__ inline void cp_async_bulk_tensor_load(void* shared, const CUtensorMap& map, Position at,
                                                 Barrier& barrier) {
  const std::int32_t coordinates[] = {at.col, at.row};
  cuda::ptx::cp_async_bulk_tensor(cuda::ptx::space_cluster, cuda::ptx::space_global, shared, &map,
                                  coordinates, &barrier);
}

/// As `cp_async_bulk_tensor_load`, into the same place in each of the cluster's `blocks` blocks,
/// for one read of L2. Each block's own copy of the barrier counts the bytes that it receives.
__device__ inline void cp_async_bulk_tensor_multicast(void* shared, const CUtensorMap& map,
                                                      Position at, Barrier& barrier, int blocks) {
  const std::int32_t coordinates[] = {at.col, at.row};
  const auto cta_mask = static_cast<std::uint16_t>((1U << blocks) - 1);
  cuda::ptx::cp_async_bulk_tensor(cuda::ptx::space_cluster, cuda::ptx::space_global, shared, &map,
                                  coordinates, &barrier, cta_mask);
}

/// What L2 should do with the lines that a load brings in. Give none for data that many SMs read:
/// on an H100, loads of the same line with any policy, even evict_normal, ran far slower.
struct CachePolicy {
  std::uint64_t bits;
};

/// For data that is read once: drop it before anything else.
__device__ inline CachePolicy createpolicy_evict_first() {
  CachePolicy policy{};
  asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(policy.bits));
  return policy;
}

/// As `cp_async_bulk_tensor_load`, with a cache policy.
__device__ inline void cp_async_bulk_tensor_load(void* shared, const CUtensorMap& map, Position at,
                                                 Barrier& barrier, CachePolicy policy) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.L2::cache_hint"
      " [%0], [%1, {%2, %3}], [%4], %5;"
      :
      : "r"(cvta_to_shared(shared)), "l"(&map), "r"(at.col), "r"(at.row),
        "r"(cvta_to_shared(&barrier)), "l"(policy.bits)
      : "memory");
}

/// As `cp_async_bulk_tensor_multicast`, with a cache policy.
__device__ inline void cp_async_bulk_tensor_multicast(void* shared, const CUtensorMap& map,
                                                      Position at, Barrier& barrier, int blocks,
                                                      CachePolicy policy) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
      ".multicast::cluster.L2::cache_hint [%0], [%1, {%2, %3}], [%4], %5, %6;"
      :
      : "r"(cvta_to_shared(shared)), "l"(&map), "r"(at.col), "r"(at.row),
        "r"(cvta_to_shared(&barrier)), "h"(static_cast<std::uint16_t>((1U << blocks) - 1)),
        "l"(policy.bits)
      : "memory");
}

/// Starts to load plain bytes, with no tensor map. Both addresses and the count divide by 16.
__device__ inline void cp_async_bulk(void* shared, const void* global, std::uint32_t bytes,
                                     Barrier& barrier) {
  cuda::ptx::cp_async_bulk(cuda::ptx::space_cluster, cuda::ptx::space_global, shared, global, bytes,
                           &barrier);
}

/// Starts to store a box. What lies outside the matrix is dropped, but in units of 16 bytes: a row
/// that ends partway through such a unit is overrun to the unit's end.
__device__ inline void cp_async_bulk_tensor_store(const CUtensorMap& map, Position at,
                                                  const void* shared) {
  const std::int32_t coordinates[] = {at.col, at.row};
  cuda::ptx::cp_async_bulk_tensor(cuda::ptx::space_global, cuda::ptx::space_shared, &map,
                                  coordinates, shared);
}

/// As `cp_async_bulk_tensor_store`, with a cache policy.
__device__ inline void cp_async_bulk_tensor_store(const CUtensorMap& map, Position at,
                                                  const void* shared, CachePolicy policy) {
  asm volatile(
      "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group.L2::cache_hint [%0, {%1, %2}], [%3], "
      "%4;"
      :
      : "l"(&map), "r"(at.col), "r"(at.row), "r"(cvta_to_shared(shared)), "l"(policy.bits)
      : "memory");
}

/// Closes a group: the stores that this thread started since its last commit.
__device__ inline void cp_async_bulk_commit_group() { cuda::ptx::cp_async_bulk_commit_group(); }

/// Waits until all but this thread's `pending` newest groups have read their shared memory.
template <int pending>
__device__ void cp_async_bulk_wait_group_read() {
  cuda::ptx::cp_async_bulk_wait_group_read(cuda::ptx::n32_t<pending>{});
}

/// TMA and wgmma reach shared memory by another path than threads do, the async proxy. This
/// orders the calling thread's ordinary accesses before theirs.
__device__ inline void fence_proxy_async() {
  cuda::ptx::fence_proxy_async(cuda::ptx::space_shared);
}

}  // namespace ladder::ptx
