/// @file
/// `cp.async.bulk.tensor` (sm_90): one thread asks the Tensor Memory Accelerator (TMA), a copy
/// engine, to copy a whole box (a rectangle) of a matrix. The box's size and swizzle are in the
/// tensor map; see tile/tensor_map.hpp.
#pragma once

#include <cuda.h>

#include <cuda/ptx>

#include "common/core/integer.hpp"
#include "common/ptx/mbarrier.cuh"

namespace ladder::ptx {

/// `prefetch.tensormap` fetches a tensor map ahead of its first use.
__device__ inline void prefetch_tensormap(const CUtensorMap& map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map) : "memory");
}

/// `cp.async.bulk.tensor` starts a TMA load, into shared memory, of the box whose top left corner
/// is `at`. What lies outside the matrix arrives as zeros. The barrier counts the bytes of the
/// whole box, those zeros included.
__device__ inline void cp_async_bulk_tensor_load(void* shared, const CUtensorMap& map, Position at,
                                                 Barrier& barrier) {
  const std::int32_t coordinates[] = {at.col, at.row};
  cuda::ptx::cp_async_bulk_tensor(cuda::ptx::space_cluster, cuda::ptx::space_global, shared, &map,
                                  coordinates, &barrier);
}

/// A CtaMask names some blocks of the cluster: bit `r` stands for the block of rank `r`.
struct CtaMask {
  std::uint16_t bits;

  /// Returns the mask of every block in a cluster of this size.
  __device__ static CtaMask all(int blocks) {
    return {static_cast<std::uint16_t>((1U << blocks) - 1)};
  }
};

/// `cp.async.bulk.tensor` with `.multicast::cluster` starts a TMA load that reads the box from L2
/// once, and writes it to the same place in each of the `receivers`. Each block's own copy of the
/// barrier counts the bytes that it receives.
__device__ inline void cp_async_bulk_tensor_multicast(void* shared, const CUtensorMap& map,
                                                      Position at, Barrier& barrier,
                                                      CtaMask receivers) {
  const std::int32_t coordinates[] = {at.col, at.row};
  cuda::ptx::cp_async_bulk_tensor(cuda::ptx::space_cluster, cuda::ptx::space_global, shared, &map,
                                  coordinates, &barrier, receivers.bits);
}

/// Multicasts the box at `at` to all `blocks` blocks of the cluster.
__device__ inline void cp_async_bulk_tensor_multicast(void* shared, const CUtensorMap& map,
                                                      Position at, Barrier& barrier, int blocks) {
  cp_async_bulk_tensor_multicast(shared, map, at, barrier, CtaMask::all(blocks));
}

/// A CachePolicy tells L2 how soon to evict the lines that an access brings in. Give none for data
/// that many SMs read: on an H100, loads of the same line with any policy, even evict_normal, ran
/// far slower.
struct CachePolicy {
  std::uint64_t bits;
};

/// `createpolicy.fractional.L2::evict_first` makes a policy under which L2 evicts these lines
/// before any others. It suits data that is read once.
__device__ inline CachePolicy createpolicy_evict_first() {
  CachePolicy policy{};
  asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(policy.bits));
  return policy;
}

/// `cp.async.bulk.tensor` with `.L2::cache_hint` starts a TMA load of the box at `at`, under an L2
/// cache policy.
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

/// `cp.async.bulk.tensor` with `.multicast::cluster` and `.L2::cache_hint` starts a TMA load into
/// each of the `receivers`, under an L2 cache policy.
__device__ inline void cp_async_bulk_tensor_multicast(void* shared, const CUtensorMap& map,
                                                      Position at, Barrier& barrier,
                                                      CtaMask receivers, CachePolicy policy) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
      ".multicast::cluster.L2::cache_hint [%0], [%1, {%2, %3}], [%4], %5, %6;"
      :
      : "r"(cvta_to_shared(shared)), "l"(&map), "r"(at.col), "r"(at.row),
        "r"(cvta_to_shared(&barrier)), "h"(receivers.bits), "l"(policy.bits)
      : "memory");
}

/// Multicasts the box at `at` to all `blocks` blocks of the cluster, under an L2 cache policy.
__device__ inline void cp_async_bulk_tensor_multicast(void* shared, const CUtensorMap& map,
                                                      Position at, Barrier& barrier, int blocks,
                                                      CachePolicy policy) {
  cp_async_bulk_tensor_multicast(shared, map, at, barrier, CtaMask::all(blocks), policy);
}

/// `cp.async.bulk` starts a TMA load of contiguous bytes, which needs no tensor map. Both addresses
/// and `bytes` must be multiples of 16.
__device__ inline void cp_async_bulk(void* shared, const void* global, std::uint32_t bytes,
                                     Barrier& barrier) {
  cuda::ptx::cp_async_bulk(cuda::ptx::space_cluster, cuda::ptx::space_global, shared, global, bytes,
                           &barrier);
}

/// `cp.async.bulk.tensor` starts a TMA store, from shared memory, of the box whose top left corner
/// is `at`. What lies outside the matrix is dropped, but only in units of 16 bytes: a row that ends
/// partway through such a unit is overrun to the unit's end.
__device__ inline void cp_async_bulk_tensor_store(const CUtensorMap& map, Position at,
                                                  const void* shared) {
  const std::int32_t coordinates[] = {at.col, at.row};
  cuda::ptx::cp_async_bulk_tensor(cuda::ptx::space_global, cuda::ptx::space_shared, &map,
                                  coordinates, shared);
}

/// `cp.async.bulk.tensor` with `.L2::cache_hint` starts a TMA store of the box at `at`, under an L2
/// cache policy.
__device__ inline void cp_async_bulk_tensor_store(const CUtensorMap& map, Position at,
                                                  const void* shared, CachePolicy policy) {
  asm volatile(
      "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group.L2::cache_hint [%0, {%1, %2}], [%3], "
      "%4;"
      :
      : "l"(&map), "r"(at.col), "r"(at.row), "r"(cvta_to_shared(shared)), "l"(policy.bits)
      : "memory");
}

/// `cp.async.bulk.commit_group` makes one group of the TMA stores that this thread has started
/// since its last commit.
__device__ inline void cp_async_bulk_commit_group() { cuda::ptx::cp_async_bulk_commit_group(); }

/// `cp.async.bulk.wait_group.read` waits until all but this thread's `pending` newest groups of
/// stores have read their shared memory, which may then be reused. Their writes to global memory
/// may still be on their way.
template <int pending>
__device__ void cp_async_bulk_wait_group_read() {
  cuda::ptx::cp_async_bulk_wait_group_read(cuda::ptx::n32_t<pending>{});
}

/// `fence.proxy.async` orders this thread's ordinary accesses to shared memory before later ones by
/// TMA and wgmma. Those two reach shared memory by another path than threads do, the async proxy.
__device__ inline void fence_proxy_async() {
  cuda::ptx::fence_proxy_async(cuda::ptx::space_shared);
}

}  // namespace ladder::ptx
