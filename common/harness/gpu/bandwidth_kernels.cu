#include "common/harness/gpu/bandwidth_kernels.hpp"

#include "common/harness/data/parallel.cuh"
#include "common/ptx/griddepcontrol.cuh"

namespace ladder {
namespace {

constexpr long long spin_cycles = 400'000;

__device__ void wait_a_while() {
  const long long start = clock64();
  while (clock64() - start < spin_cycles) {
  }
}

__global__ void harness_spin() { wait_a_while(); }

__global__ void harness_copy_late(const uint4* source, uint4* target, std::size_t count) {
  ptx::griddepcontrol_launch_dependents();
  wait_a_while();
  for (std::size_t i = threadIdx.x; i < count; i += blockDim.x) target[i] = source[i];
}

constexpr int read_threads = 256;
constexpr int reads_in_flight = 4;
constexpr int reads_per_block = read_threads * reads_in_flight;

/// Keeps the compiler from dropping the reads. Nothing ever looks at it.
__device__ unsigned sink;

__global__ void harness_read(const uint4* first, std::int64_t first_count, const uint4* second,
                             std::int64_t count) {
  uint4 values[reads_in_flight] = {};
#pragma unroll
  for (int j = 0; j < reads_in_flight; ++j) {
    const auto i = (std::int64_t{blockIdx.x} * reads_in_flight + j) * read_threads + threadIdx.x;
    if (i < count) values[j] = __ldcs(i < first_count ? first + i : second + (i - first_count));
  }
  unsigned folded = 0;
  for (const uint4& value : values) folded ^= value.x ^ value.y ^ value.z ^ value.w;
  if (folded == 1) sink = folded;
}

__global__ void harness_copy(const uint4* source, uint4* target, std::int64_t count) {
  const auto i = std::int64_t{blockIdx.x} * read_threads + threadIdx.x;
  if (i < count) target[i] = source[i];
}

}  // namespace

void spin(cudaStream_t stream) { require(launch<harness_spin>({1, 1}, {stream}), "spinning"); }

Status read_only(Bytes first, Bytes second, const Context& context) {
  const auto vectors = [](Bytes bytes) { return std::ssize(bytes) / vector_bytes; };
  const std::int64_t count = vectors(first) + vectors(second);
  return launch<harness_read>({count / reads_per_block + 1, read_threads}, context,
                              reinterpret_cast<const uint4*>(first.data()), vectors(first),
                              reinterpret_cast<const uint4*>(second.data()), count);
}

Status copy_bytes(Bytes source, std::byte* target, const Context& context) {
  const std::int64_t count = std::ssize(source) / vector_bytes;
  return launch<harness_copy>({count / read_threads + 1, read_threads}, context,
                              reinterpret_cast<const uint4*>(source.data()),
                              reinterpret_cast<uint4*>(target), count);
}

void replicate(const Allocation& source, const Allocation& target) {
  const auto* from = source.data<uint4>();
  auto* to = target.data<uint4>();
  const std::size_t period = source.size() / sizeof(uint4);
  for_each(target.place(), static_cast<std::int64_t>(target.size() / sizeof(uint4)),
           [=] __host__ __device__(std::int64_t i) { to[i] = from[i % period]; });
}

void copy_late(const Allocation& source, const Allocation& target, cudaStream_t stream) {
  require(launch<harness_copy_late>({1, loop_threads}, {stream}, source.data<uint4>(),
                                    target.data<uint4>(), source.size() / sizeof(uint4)),
          "copying an input");
}

}  // namespace ladder
