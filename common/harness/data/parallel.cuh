/// @file
/// Loops that run where the data is: as a kernel on the GPU, or as plain loops on the host.
#pragma once

#include <algorithm>
#include <cstdint>

#include "common/core/integer.hpp"
#include "common/core/launch.cuh"
#include "common/harness/data/memory.hpp"
#include "common/harness/errors.hpp"

namespace ladder {

constexpr int loop_threads = 256;

template <typename Body>
__global__ void __launch_bounds__(loop_threads) harness_loop(std::int64_t count, Body body) {
  const std::int64_t step = std::int64_t{gridDim.x} * loop_threads;
  for (auto i = std::int64_t{blockIdx.x} * loop_threads + threadIdx.x; i < count; i += step) {
    body(i);
  }
}

/// Calls `body(i)` for each i below `count`, in any order.
template <typename Body>
void for_each(Place place, std::int64_t count, const Body& body, cudaStream_t stream = nullptr) {
  if (place == Place::host) {
    for (std::int64_t i = 0; i < count; ++i) body(i);
  } else if (count > 0) {
    const std::int64_t blocks = std::min<std::int64_t>(ceil_div(count, loop_threads), 1 << 16);
    require(launch<harness_loop<Body>>({blocks, loop_threads}, {stream}, count, body),
            "starting the harness's own kernel");
  }
}

/// How many workers share a reduction over `count` items.
inline std::int64_t worker_count(Place place, std::int64_t count) {
  return place == Place::host ? 1 : std::clamp<std::int64_t>(count / 64, warp_size, 1 << 16);
}

/// Calls `add(total, i)` for each i below `count`, and joins the totals with `Total::merge`.
template <typename Total, typename Add>
Total reduce(Place place, std::int64_t count, const Add& add) {
  const std::int64_t workers = worker_count(place, count);
  const Allocation memory(place, workers * sizeof(Total));
  auto* totals = memory.data<Total>();
  for_each(place, workers, [=] __host__ __device__(std::int64_t worker) {
    Total total;
    for (std::int64_t i = worker; i < count; i += workers) add(total, i);
    totals[worker] = total;
  });
  Total result;
  for (const Total& total : memory.download<Total>()) result.merge(total);
  return result;
}

/// A sum that several workers may add to at once.
__host__ __device__ inline void accumulate(std::uint64_t& sum, std::uint64_t value) {
#ifdef __CUDA_ARCH__
  atomicAdd(reinterpret_cast<unsigned long long*>(&sum), value);
#else
  sum += value;
#endif
}

}  // namespace ladder
