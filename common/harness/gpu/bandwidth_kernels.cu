#include "common/harness/gpu/bandwidth_kernels.hpp"

#include "common/harness/data/parallel.cuh"

namespace ladder {
namespace {

constexpr int read_threads = 256;
constexpr int reads_in_flight = 4;
constexpr int reads_per_block = read_threads * reads_in_flight;

/// The read kernel may store here, so that the compiler cannot drop its loads. Nothing reads it.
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

}  // namespace ladder
