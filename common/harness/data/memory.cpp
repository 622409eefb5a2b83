#include "common/harness/data/memory.hpp"

#include <fmt/core.h>

#include <cstring>
#include <new>

#include "common/harness/errors.hpp"

namespace ladder {
namespace {

constexpr std::align_val_t host_alignment{allocation_alignment};

std::unique_ptr<void, void (*)(void*)> allocate(Place place, std::size_t bytes) {
  if (place == Place::host) {
    return {::operator new(bytes, host_alignment),
            [](void* data) { ::operator delete(data, host_alignment); }};
  }
  void* data = nullptr;
  const cudaError_t error = cudaMalloc(&data, bytes);
  if (error == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    throw Error(Exit::refused, fmt::format("the GPU has no room for {} more bytes", bytes));
  }
  require(error, "allocating");
  return {data, [](void* memory) { cudaFree(memory); }};
}

}  // namespace

Allocation::Allocation(Place place, std::size_t bytes)
    : place_(place), size_(bytes), data_(allocate(place, bytes)) {}

void Allocation::fill(std::uint8_t byte, cudaStream_t stream) const {
  if (place_ == Place::host) {
    std::memset(data(), byte, size_);
  } else {
    require(cudaMemsetAsync(data(), byte, size_, stream), "filling memory");
  }
}

void transfer(Place place, const void* source, void* target, std::size_t bytes) {
  synchronize(place);
  if (bytes == 0) return;
  if (place == Place::host) {
    std::memcpy(target, source, bytes);
  } else {
    require(cudaMemcpy(target, source, bytes, cudaMemcpyDefault), "copying to or from the GPU");
    synchronize(place);  // A copy to the GPU may return while its last bytes are on their way.
  }
}

void synchronize(Place place) {
  if (place == Place::gpu) require(cudaDeviceSynchronize(), "running a kernel");
}

}  // namespace ladder
