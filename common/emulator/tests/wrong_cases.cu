/// @file
/// Programs that the emulator must stop, with the rule, the thread and the line.

#include <vector>

#include "cases.cuh"
#include "common/core/launch.cuh"
#include "common/ptx/cp_async.cuh"
#include "common/ptx/matrix_move.cuh"
#include "common/ptx/tma.cuh"
#include "common/ptx/warpgroup.cuh"
#include "common/ptx/wgmma.cuh"
#include "common/tile/descriptor.hpp"
#include "common/tile/tensor_map.hpp"

namespace ladder {
namespace {

struct Shared {
  float tile[2000];
  ptx::Barrier barrier;
};

__device__ Shared& shared() { return shared_memory<Shared>(); }

// Memory that nobody wrote.

KERNEL_CASE(unwritten_static, 1, 64) {
  __shared__ float tile[64];
  if (threadIdx.x != 40) tile[threadIdx.x] = 1;
  __syncthreads();
  // Reports: thread 23: uninitialised: reads byte 160 of the shared variable tile
  data[threadIdx.x] = tile[63 - threadIdx.x];
}

KERNEL_CASE(never_written, 1, 1) {
  __shared__ float tile[64];
  // Reports: uninitialised: reads byte 0 of the shared variable tile
  data[0] = tile[threadIdx.x];
}

KERNEL_CASE(unwritten_through_a_shuffle, 1, 32) {
  if (threadIdx.x < 31) shared().tile[threadIdx.x] = 1;
  // Reports: thread 31: uninitialised: reads byte 124 of dynamic shared memory
  float sum = shared().tile[threadIdx.x];
  for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(~0U, sum, step);
  if (threadIdx.x == 0) data[0] = sum;
}

KERNEL_CASE(unwritten_after_an_early_return, 1, 64) {
  __shared__ float tile[64];
  if (threadIdx.x >= 40) return;
  tile[threadIdx.x] = 1;
  __syncthreads();
  // Reports: uninitialised.*24 of the block's threads had exited before its last __syncthreads
  data[threadIdx.x] = tile[63 - threadIdx.x];
}

KERNEL_CASE(shuffle_from_a_lane_that_left, 1, 32) {
  if (threadIdx.x == 16) return;
  // Reports: thread 0: undefined: a shuffle reads lane 16, which has exited
  const float other = __shfl_xor_sync(~0U, 1.0F, 16);
  if (threadIdx.x == 0) data[0] = fmaxf(other, 0);
}

KERNEL_CASE(histogram_not_cleared, 1, 32) {
  __shared__ int bins[4];
  // Reports: uninitialised: reads byte 0 of the shared variable bins
  atomicAdd(&bins[threadIdx.x % 4], 1);
  __syncthreads();
  if (threadIdx.x == 0) data[0] = bins[0];
}

// Addresses.

KERNEL_CASE(overrun_into_the_next_array, 1, 32) {
  __shared__ float first[32];
  __shared__ float second[1024];
  second[threadIdx.x] = 1;
  // Reports: out of bounds: writes 4 bytes at byte 2048 of the shared variable first
  first[threadIdx.x + 512 * blockDim.y] = 2;
  data[threadIdx.x] = first[threadIdx.x] + second[threadIdx.x / 2];
}

KERNEL_CASE(past_an_allocation, 1, 32) {
  // Reports: thread 6: out of bounds: writes 4 bytes at byte 16384 of data, allocated at
  // tests/cases_main.cu
  data[cases::data_size - 6 + threadIdx.x] = 0;
}

KERNEL_CASE(misaligned_vector, 1, 1) {
  // Reports: misaligned: an access that needs a multiple of 16 bytes is 4 past one, at byte 4 of
  // data
  data[0] = __ldg(reinterpret_cast<float4*>(data + blockDim.x)).w;
}

__global__ void increment(float* value) {
  // Reports in host_pointer: which is in no allocation: a host pointer on the device?
  // Reports in freed_pointer: use after free: reads 4 bytes at byte 0 of data
  // Reports in null_pointer: through a null pointer
  *value += 1;
}

HOST_CASE(host_pointer) { increment<<<1, 1>>>(std::vector<float>(4).data()); }
HOST_CASE(null_pointer) { increment<<<1, 1>>>(nullptr); }
HOST_CASE(freed_pointer) {
  cudaFree(data);
  increment<<<1, 1>>>(data);
}

HOST_CASE(device_pointer_on_the_host) {
  // Reports: the host uses a device pointer
  std::printf("%f", *data);
}

// Races.

KERNEL_CASE(read_before_the_barrier, 1, 64) {
  __shared__ float tile[64];
  tile[threadIdx.x] = 1;
  // Reports: race: .* of the shared variable tile .* with no barrier in between
  data[threadIdx.x] = tile[threadIdx.x ^ 32];
}

KERNEL_CASE(write_before_the_barrier, 1, 64) {
  __shared__ float tile[64];
  tile[threadIdx.x] = 1;
  __syncthreads();
  const float other = tile[threadIdx.x ^ 32];
  // Reports: race: .* with no barrier in between
  tile[threadIdx.x] = other + 1;
  __syncthreads();
  data[threadIdx.x] = tile[0];
}

KERNEL_CASE(barrier_that_one_warp_skips, 1, 64) {
  __shared__ float tile[64];
  if (threadIdx.x < 32) {
    // Reports: race: .* some threads skipped a __syncthreads
    __syncthreads();
    tile[threadIdx.x] = 1;
  }
  __syncthreads();
  data[threadIdx.x] = tile[threadIdx.x % 32];
}

KERNEL_CASE(lanes_out_of_step, 1, 32) {
  shared().tile[threadIdx.x] = 1;
  // Reports: thread 0: race: .* which thread 1 wrote, with no __syncthreads or __syncwarp in
  // between
  data[threadIdx.x] = shared().tile[threadIdx.x ^ 1];
}

KERNEL_CASE(sum_without_an_atomic, 2, 1) {
  // Reports: race: reads byte 0 of data.* nothing orders the two blocks
  data[0] += 1;
}

KERNEL_CASE(copy_read_before_its_wait, 1, 1) {
  ptx::cp_async_float(shared().tile, data);
  ptx::cp_async_commit_group();
  ptx::cp_async_float(shared().tile + 1, data);
  ptx::cp_async_wait_group<0>();
  data[1] = shared().tile[0];
  // Reports: race: reads byte 4 .* an asynchronous copy may still be writing
  data[2] = shared().tile[blockDim.x];
}

// Waits that never end.

KERNEL_CASE(barrier_in_a_branch, 1, 64) {
  // Reports: deadlock.*threads 0-39: waits at __syncthreads, where 40 of 64 have arrived.*threads
  // 40-63: waits at __syncwarp for the lanes 0x000000ff
  threadIdx.x < 40 ? __syncthreads() : __syncwarp();
}

KERNEL_CASE(registers_that_do_not_add_up, 1, 384, __launch_bounds__(384, 1)) {
  if (threadIdx.x < 128) {
    ptx::setmaxnreg_dec<40>();
  } else {
    // Reports: deadlock.*waits at setmaxnreg to grow from 168 registers to 240
    ptx::setmaxnreg_inc<240>();
  }
}

KERNEL_CASE(endless_loop, 1, 64) {
  // Reports: is still running after 0.5 s of the CPU's time: an endless loop
  while (*static_cast<volatile float*>(data) == 5) __syncthreads();
}

KERNEL_CASE(failed_assertion, 2, 8) {
  // Reports: block 1, thread 7: Assertion `blockIdx.x \+ threadIdx.x < 8` failed
  assert(blockIdx.x + threadIdx.x < 8);
}

// The rules of single instructions.

KERNEL_CASE(misaligned_copy, 1, 1) {
  // Reports: misaligned: cp.async that needs a multiple of 16 bytes is 4 past one
  ptx::cp_async(shared().tile + 1, data);
}

KERNEL_CASE(copy_to_global_memory, 1, 1) {
  // Reports: gives cp.async an address that is not in shared memory
  ptx::cp_async(data, data);
}

KERNEL_CASE(copy_too_long, 1, 1) {
  // Reports: tells a cp.async of 16 bytes to read 17
  ptx::cp_async(shared().tile, data, 16 + blockDim.x);
}

KERNEL_CASE(mbarrier_not_initialised, 1, 1) {
  // Reports: the mbarrier at byte 8000 of dynamic shared memory .* not initialised yet
  ptx::mbarrier_arrive(shared().barrier);
}

KERNEL_CASE(rank_outside_the_cluster, 1, 1) {
  // Reports: rank 1 in a cluster of 1
  ptx::mbarrier_arrive_cluster(1, shared().barrier);
}

KERNEL_CASE(block_has_exited, 2, 1, __cluster_dims__(2)) {
  ptx::mbarrier_init(shared().barrier, 1);
  ptx::barrier_cluster_relaxed();
  if (ptx::cluster_ctarank() == 0) return;
  ptx::barrier_cluster_relaxed();  // This ends when the other block exits.
  // Reports: block 0, which has exited
  ptx::mbarrier_arrive_cluster(0, shared().barrier);
}

KERNEL_CASE(exit_with_an_arrival_on_its_way, 2, 1, __cluster_dims__(2)) {
  ptx::mbarrier_init(shared().barrier, 1);
  ptx::barrier_cluster_relaxed();
  // Reports: arrives at an mbarrier of block 0, which exits without waiting
  if (ptx::cluster_ctarank() == 1) ptx::mbarrier_arrive_cluster(0, shared().barrier);
  ptx::barrier_cluster_relaxed();
}

KERNEL_CASE(lane_outside_its_mask, 1, 1) {
  // Reports: not in the mask 0x00000002
  __syncwarp(2);
}

KERNEL_CASE(stmatrix_by_one_lane, 1, 1) {
  // Reports: stmatrix without its whole warp
  ptx::stmatrix(shared().tile, {});
}

// TMA and wgmma.

enum class Slip : std::uint8_t { column, alignment, size, no_fence, no_wait, overwrite, load };

__global__ void slip_with_tma(const __grid_constant__ CUtensorMap map, Slip slip) {
  float* tile = shared().tile;
  for (int i = 0; i < 256; ++i) tile[i] = 1;
  if (slip != Slip::no_fence) ptx::fence_proxy_async();
  if (slip == Slip::load) {
    ptx::mbarrier_init(shared().barrier, 1);
    return ptx::cp_async_bulk_tensor_load(tile, map, {}, shared().barrier);
  }
  const int first = slip == Slip::alignment ? 4 : slip == Slip::size ? 1984 : 0;
  // Reports in map_never_encoded: never encoded
  // Reports in box_at_a_misaligned_column: column 4 does not
  // Reports in box_at_a_misaligned_address: a multiple of 128 bytes
  // Reports in box_past_shared_memory: out of bounds: a TMA box
  // Reports in store_without_a_proxy_fence: missing proxy fence: TMA reads byte 0
  // Reports in source_overwritten: race: writes byte 0 .* an asynchronous copy may still be reading
  ptx::cp_async_bulk_tensor_store(map, {0, slip == Slip::column ? 4 : 0}, tile + first);
  ptx::cp_async_bulk_commit_group();
  if (slip == Slip::overwrite) tile[0] = 2;
  if (slip != Slip::no_wait) ptx::cp_async_bulk_wait_group_read<0>();
  // Reports in store_not_awaited: has not waited for its TMA stores
  // Reports in load_not_awaited: nobody has waited for a TMA load
}

void launch_with(Slip slip, float* data) {
  const Matrix<fp16> matrix{reinterpret_cast<fp16*>(data), 4, 64, 128};
  slip_with_tma<<<1, 1, sizeof(Shared)>>>(TensorMaps().describe(matrix, 8), slip);
}

HOST_CASE(map_never_encoded) { slip_with_tma<<<1, 1, sizeof(Shared)>>>({}, Slip::no_wait); }
HOST_CASE(box_at_a_misaligned_column) { launch_with(Slip::column, data); }
HOST_CASE(box_at_a_misaligned_address) { launch_with(Slip::alignment, data); }
HOST_CASE(box_past_shared_memory) { launch_with(Slip::size, data); }
HOST_CASE(store_without_a_proxy_fence) { launch_with(Slip::no_fence, data); }
HOST_CASE(source_overwritten) { launch_with(Slip::overwrite, data); }
HOST_CASE(store_not_awaited) { launch_with(Slip::no_wait, data); }
HOST_CASE(load_not_awaited) { launch_with(Slip::load, data); }

__global__ void slip_with_wgmma(float* data, bool fences, int idle_warp, bool commits) {
  for (int i = threadIdx.x; i < 2048; i += blockDim.x) shared_memory<float[2048]>()[i] = 0;
  if (fences) ptx::fence_proxy_async();
  __syncthreads();
  const std::uint64_t tile = matrix_descriptor(ptx::cvta_to_shared(shared().tile));
  ptx::WgmmaAccumulator<8> acc = {};
  // Reports in wgmma_without_a_proxy_fence: missing proxy fence: wgmma reads byte
  if (ptx::warp_index() != idle_warp) ptx::wgmma_mma_async<fp16, 8>(acc, tile, tile, true);
  if (commits) ptx::wgmma_commit_group();
  ptx::wgmma_wait_group<0>(acc);
  data[threadIdx.x] = acc[0][0];
  // Reports in wgmma_by_three_warps: not all four warps
  // Reports in wgmma_never_committed: a wgmma that no wgmma.commit_group followed
}

HOST_CASE(wgmma_without_a_proxy_fence) { slip_with_wgmma<<<1, 128, 8192>>>(data, false, -1, true); }
HOST_CASE(wgmma_never_committed) { slip_with_wgmma<<<1, 128, 8192>>>(data, true, -1, false); }
HOST_CASE(wgmma_by_three_warps) { slip_with_wgmma<<<1, 128, 8192>>>(data, true, 2, true); }

__global__ void read_too_soon(float* data) {
  // Reports in read_before_the_grid_dependency: reads byte 0 of data.* before griddepcontrol.wait
  const float early = data[0];
  asm volatile("griddepcontrol.wait;" ::: "memory");
  data[1] = early;
}

HOST_CASE(read_before_the_grid_dependency) {
  increment<<<1, 1>>>(data);
  (void)launch<read_too_soon>({.blocks = 1, .threads = 1, .dependent = true}, {}, data);
}

// What the emulator lacks.

KERNEL_CASE(instruction_lacking, 1, 1) {
  // Lacks: the emulator lacks the instruction mov.u64 %clock64
  data[0] = clock64();
}

HOST_CASE(call_lacking) {
  cudaGraph_t graph = nullptr;
  // Lacks: the emulator lacks the call cudaGraphCreate
  cudaGraphCreate(&graph, 0);
}

HOST_CASE(launch_too_large) {
  // Lacks: this launch of increment is too large for the emulator
  increment<<<1 << 30, 1024>>>(data);
}

}  // namespace
}  // namespace ladder
