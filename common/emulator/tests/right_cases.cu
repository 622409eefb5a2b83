/// @file
/// Ordinary CUDA, which must raise no alarm. Each case checks itself, and passes on a GPU too.

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <array>
#include <cmath>
#include <cstring>
#include <cuda/barrier>

#include "cases.cuh"

namespace cg = cooperative_groups;

namespace {

KERNEL_CASE(three_dimensions, dim3(2, 3, 2), dim3(5, 3, 4)) {
  const unsigned rank = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  unsigned lane = 0;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  assert(lane == rank % warpSize && gridDim.y == 3 && blockIdx.z < 2);
  assert(__syncthreads_count(threadIdx.z == 3) == 15);
  assert(__syncthreads_or(rank == 59) != 0 && __syncthreads_and(rank != 59) == 0);
}

KERNEL_CASE(exits_before_a_barrier, 2, 70, __cluster_dims__(2)) {
  __shared__ unsigned values[70];
  values[threadIdx.x] = threadIdx.x;
  if (threadIdx.x % 3 == 0) return;
  __syncwarp();
  __syncthreads();
  assert(values[69 - threadIdx.x] == 69 - threadIdx.x);
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

KERNEL_CASE(unwritten_but_unused, 1, 64) {
  __shared__ float tile[64];
  if (threadIdx.x < 40) tile[threadIdx.x] = 1;
  __syncthreads();
  const float value = *static_cast<volatile float*>(&tile[threadIdx.x]);
  data[threadIdx.x] = threadIdx.x < 40 ? value : 0;
}

KERNEL_CASE(all_store_one_value, 4, 64) { data[0] = 1; }

/// The reduction of the early textbooks, whose last warp relies on `volatile`.
KERNEL_CASE(textbook_reduction, 3, 128) {
  extern __shared__ float partial[];
  const unsigned t = threadIdx.x;
  partial[t] = data[blockIdx.x * blockDim.x + t];
  __syncthreads();
  if (t < 64) partial[t] += partial[t + 64];
  __syncthreads();
  volatile float* live = partial;
  for (int step = 32; t < 32 && step > 0; step /= 2) live[t] = live[t] + live[t + step];
  assert(t != 0 || live[0] == 640);
}

__device__ __noinline__ int fibonacci(int n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

struct Shape {
  __device__ virtual int sides() const { return 0; }
};
struct Square : Shape {
  __device__ int sides() const override { return 4; }
};
__device__ __noinline__ int3 ask(const Shape& shape, int3 with) {
  return {shape.sides(), with.z, with.y};
}

KERNEL_CASE(calls_and_local_arrays, 1, 40) {
  int known[12] = {0, 1};
  for (unsigned i = 2; i < blockDim.x - 28; ++i) known[i] = known[i - 1] + known[i - 2];
  assert(fibonacci(threadIdx.x % 12) == known[threadIdx.x % 12]);
  const Shape circle;
  const Square square;
  const int3 answer = ask(threadIdx.x % 2 == 0 ? circle : square, {1, 2, 3});
  assert(answer.x == static_cast<int>(threadIdx.x % 2) * 4 && answer.y == 3);
  assert(__activemask() != 0 && __ballot_sync(threadIdx.x < 32 ? ~0U : 0xff, 1) != 0);

  auto* heap = static_cast<int*>(malloc(sizeof known));
  std::memcpy(heap, known, sizeof known);
  assert(heap[threadIdx.x % 12] == known[threadIdx.x % 12]);
  free(heap);
}

KERNEL_CASE(lanes_meet_from_two_branches, 1, 32) {
  unsigned other = 0;
  if (threadIdx.x % 2 == 0) {
    other = __shfl_sync(~0U, threadIdx.x, threadIdx.x + 1);
    data[threadIdx.x] = other;
  } else {
    other = __shfl_sync(~0U, threadIdx.x, threadIdx.x - 1);
  }
  assert(other == (threadIdx.x ^ 1));
}

KERNEL_CASE(cooperative_tiles, 1, 128) {
  const cg::thread_block block = cg::this_thread_block();
  const auto eight = cg::tiled_partition<8>(block);
  assert(cg::reduce(eight, eight.thread_rank(), cg::plus<unsigned>()) == 28);
  assert(eight.shfl(threadIdx.x, 0) == threadIdx.x / 8 * 8 && eight.ballot(1) == 0xff);
  assert(cg::reduce(cg::tiled_partition<64>(block), 1.0F, cg::plus<float>()) == 64);
  if (threadIdx.x % 4 == 0) {
    const auto active = cg::coalesced_threads();
    assert(active.size() == 8 && active.shfl(threadIdx.x, 1) == threadIdx.x / 32 * 32 + 4);
  }
}

KERNEL_CASE(maths_library, 1, 64) {
  const float x = 0.1F + 1.7F * threadIdx.x;
  const auto near = [](double a, double b) { return fabs(a - b) <= 2e-5 * fabs(b); };
  assert(near(sinf(x) * sinf(x) + cosf(x) * cosf(x), 1) && near(logf(expf(x / 2)), x / 2));
  assert(near(powf(x, 2.5F), x * x * sqrt(double{x})) && near(erff(x) + erfc(double{x}), 1));
  assert(fabs(sin(1e9 * x) - cos(1e9 * x - M_PI / 2)) < 1e-3 && near(tanhf(x), tanh(double{x})));
  const __half2 pair =
      __hfma2(__floats2half2_rn(1.5F, -2), __float2half2_rn(threadIdx.x), __float2half2_rn(1));
  assert(__high2float(pair) == 1 - 2.0F * threadIdx.x);
  assert(__bfloat162float(__float2bfloat16(257) + __float2bfloat16(threadIdx.x)) >= 256);
}

/// A `mov` copies the accumulator before the wait, and one thread overwrites the tile after its
/// own.
KERNEL_CASE(wgmma_in_flight, 1, 128) {
  __shared__ alignas(128) __half tile[64 * 16];
  for (unsigned i = threadIdx.x; i < 64 * 16; i += blockDim.x) tile[i] = 1;
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
  const std::uint64_t descriptor = __cvta_generic_to_shared(tile) / 16 | 8 << 16 | 16ULL << 32;
  float sum = 0;
  asm volatile(
      "{.reg .f32 a, b, c, d; wgmma.fence.sync.aligned;"
      "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {a, b, c, d}, %1, %1, 0, 1, 1, 0, 0;"
      "wgmma.commit_group.sync.aligned; mov.f32 %0, a; wgmma.wait_group.sync.aligned 0;}"
      : "=f"(sum)
      : "l"(descriptor)
      : "memory");
  if (threadIdx.x == 0) *reinterpret_cast<volatile short*>(tile) = 0;
  assert(sum == 16);
}

KERNEL_CASE(barrier_of_the_standard_library, 1, 64) {
  __shared__ std::uint64_t storage;
  auto& barrier = reinterpret_cast<cuda::barrier<cuda::thread_scope_block>&>(storage);
  __shared__ float tile[64];
  [[maybe_unused]] const auto never_used = clock();
  if (threadIdx.x == 0) init(&barrier, blockDim.x);
  __syncthreads();
  cuda::memcpy_async(&tile[threadIdx.x], &data[threadIdx.x], sizeof(float), barrier);
  barrier.arrive_and_wait();
  assert(tile[63 - threadIdx.x] == 5);
}

__device__ int lock_word;
__device__ unsigned finished;
__device__ int total;

/// A lock, and then the last block to finish reads what all the others wrote.
KERNEL_CASE(lock_and_last_block, 6, 3) {
  while (atomicCAS(&lock_word, 0, 1) != 0) {
  }
  __threadfence();
  *static_cast<volatile int*>(&total) = *static_cast<volatile int*>(&total) + 1;
  __threadfence();
  atomicExch(&lock_word, 0);
  __syncthreads();
  if (threadIdx.x != 0) return;
  data[blockIdx.x] = blockIdx.x;
  __threadfence();
  if (atomicInc(&finished, gridDim.x) != gridDim.x - 1) return;
  assert(data[1] + data[2] + data[5] == 8 && total == 18);
}

__global__ void across_the_grid(float* data) {
  data[blockIdx.x] = blockIdx.x;
  cg::this_grid().sync();
  assert(data[(blockIdx.x + 1) % gridDim.x] == (blockIdx.x + 1) % gridDim.x);
}

HOST_CASE(cooperative_launch) {
  std::array<void*, 1> arguments{static_cast<void*>(&data)};
  cudaLaunchCooperativeKernel(across_the_grid, 5, 64, arguments.data());
}

__constant__ float weights[4] = {1, 2, 3, 4};
__managed__ float managed_sum;

__global__ void weigh(const float* pinned, float* managed) {
  managed[threadIdx.x] = pinned[threadIdx.x] * weights[threadIdx.x];
  atomicAdd(&managed_sum, managed[threadIdx.x]);
}

HOST_CASE(each_kind_of_memory) {
  float* pinned = nullptr;
  float* managed = nullptr;
  cudaStream_t stream = nullptr;
  cudaMallocHost(&pinned, sizeof weights);
  cudaMallocManaged(&managed, sizeof weights);
  cudaStreamCreate(&stream);
  const float ten = 10;
  cudaMemcpyToSymbol(weights, &ten, sizeof ten, 3 * sizeof ten);
  cudaMemcpy2DAsync(pinned, 8, data, 64, 8, 2, cudaMemcpyDeviceToHost, stream);
  weigh<<<1, 4, 0, stream>>>(pinned, managed);
  cudaStreamSynchronize(stream);
  assert(managed[1] == 10 && managed[3] == 50 && managed_sum == 80);
  assert(cudaFreeHost(pinned) == cudaSuccess && cudaFree(managed) == cudaSuccess);
}

__global__ void __launch_bounds__(256) bounded() {}
__global__ void unbounded() {}

HOST_CASE(error_codes) {
  const auto launch = [](void (*kernel)(), dim3 grid, dim3 block, int shared_bytes = 0) {
    kernel<<<grid, block, shared_bytes>>>();
    return cudaGetLastError();
  };
  constexpr cudaError_t bad_size =
      CUDART_VERSION >= 13000 ? cudaErrorInvalidValue : cudaErrorInvalidConfiguration;
  assert(launch(unbounded, 1, 1025) == bad_size);
  assert(launch(unbounded, 0, 32) == bad_size);
  assert(launch(unbounded, dim3(1, 65536), 32) == bad_size);
  assert(launch(bounded, 1, 257) == cudaErrorInvalidValue);
  assert(launch(unbounded, 1, 32, 49 << 10) == cudaErrorInvalidValue);
  constexpr auto opt_in = cudaFuncAttributeMaxDynamicSharedMemorySize;
  assert(cudaFuncSetAttribute(unbounded, opt_in, 227 << 10) == cudaSuccess);
  assert(launch(unbounded, 1, 1024, 227 << 10) == cudaSuccess);
  int blocks = 0;
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, unbounded, 96, 40 << 10);
  assert(blocks == 5);
  assert(cudaFuncSetAttribute(unbounded, opt_in, 228 << 10) == cudaErrorInvalidValue);
  std::array<float, 2 * ladder::cases::data_size> host{};
  assert(cudaMemcpy(host.data(), data, sizeof host, cudaMemcpyDeviceToHost) ==
         cudaErrorInvalidValue);
  assert(cudaFree(host.data()) == cudaErrorInvalidValue);
  assert(cudaMalloc(&data, std::size_t{1} << 50) == cudaErrorMemoryAllocation);
  assert(cudaPeekAtLastError() == cudaErrorMemoryAllocation && cudaGetLastError() != cudaSuccess);
}

KERNEL_CASE(shuffle_whose_undefined_result_is_not_used, 1, 20) {
  float sum = 1;
  for (unsigned step = 16; step > 0; step /= 2) {
    const float other = __shfl_down_sync(0xfffff, sum, step);
    if (threadIdx.x + step < blockDim.x) sum += other;
  }
  assert(threadIdx.x != 0 || sum == 20);
}

KERNEL_CASE(prints, 1, 2) {
  printf("%u|%5.2f|%-4s|%c|%lld|%#x|%e|%%\n", threadIdx.x, 2.5F, "ab", 'z', -(1LL << 40), 255,
         1e-3);
}

KERNEL_CASE(prints_its_order, 4, 128) {
  if (threadIdx.x % warpSize == 0) printf("%u.%u ", blockIdx.x, threadIdx.x);
}

}  // namespace
