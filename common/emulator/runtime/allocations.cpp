/// @file
/// Allocating and freeing each kind of memory.

#include <fmt/core.h>

#include "common/emulator/runtime/calls.hpp"

namespace ladder::emulator {
namespace {

using MemoryKind = Region::Kind;

cudaError_t allocate_for(void** result, MemoryKind kind, std::size_t bytes) {
  return serve([&] {
    if (result == nullptr)
      throw Refusal(cudaErrorInvalidValue, "it needs the address of a pointer, and got null");
    *result = nullptr;
    if (bytes == 0) return;
    const Region* region = allocate(kind, bytes);
    if (region == nullptr) {
      throw Refusal(cudaErrorMemoryAllocation,
                    fmt::format("the emulator's {} GiB have no room for {} more bytes",
                                device_memory_bytes >> 30, bytes));
    }
    *result = std::bit_cast<void*>(region->address);
  });
}

cudaError_t free_one_of(std::initializer_list<MemoryKind> kinds, void* pointer) {
  return serve([&] {
    synchronise();
    if (pointer == nullptr) return;
    const auto address = std::bit_cast<std::uint64_t>(pointer);
    Region* region = find_global(address, 0);
    if (region == nullptr || region->address != address || region->variable != nullptr ||
        std::ranges::count(kinds, region->kind) == 0) {
      throw Refusal(cudaErrorInvalidValue,
                    "this pointer was freed already, or is not from the matching call to allocate");
    }
    release(*region);
  });
}

}  // namespace

extern "C" {

cudaError_t cudaMalloc(void** devPtr, size_t size) {
  return allocate_for(devPtr, MemoryKind::device, size);
}
cudaError_t cudaMallocAsync(void** devPtr, size_t size, cudaStream_t /*hStream*/) {
  return cudaMalloc(devPtr, size);
}
cudaError_t cudaMallocManaged(void** devPtr, size_t size, unsigned /*flags*/) {
  return allocate_for(devPtr, MemoryKind::managed, size);
}
cudaError_t cudaMallocHost(void** ptr, size_t size) {
  return allocate_for(ptr, MemoryKind::pinned, size);
}
cudaError_t cudaHostAlloc(void** pHost, size_t size, unsigned /*flags*/) {
  return cudaMallocHost(pHost, size);
}

cudaError_t cudaMallocPitch(void** devPtr, size_t* pitch, size_t width, size_t height) {
  *pitch = aligned_up(width, 512);
  return cudaMalloc(devPtr, *pitch * height);
}

cudaError_t cudaFree(void* devPtr) {
  return free_one_of({MemoryKind::device, MemoryKind::managed}, devPtr);
}
cudaError_t cudaFreeAsync(void* devPtr, cudaStream_t /*hStream*/) { return cudaFree(devPtr); }
cudaError_t cudaFreeHost(void* ptr) { return free_one_of({MemoryKind::pinned}, ptr); }

cudaError_t cudaHostRegister(void* ptr, size_t size, unsigned /*flags*/) {
  return serve([&] { register_host_memory(ptr, size); });
}
cudaError_t cudaHostUnregister(void* ptr) { return free_one_of({MemoryKind::registered}, ptr); }

cudaError_t cudaHostGetDevicePointer(void** pDevice, void* pHost, unsigned /*flags*/) {
  return serve([&] {
    if (find_global(std::bit_cast<std::uint64_t>(pHost), 0) == nullptr) {
      throw Refusal(cudaErrorInvalidValue,
                    "this memory is neither from cudaHostAlloc nor registered");
    }
    *pDevice = pHost;
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* ptr) {
  return serve([&] {
    const Region* region = find_global(std::bit_cast<std::uint64_t>(ptr), 0);
    const cudaMemoryType type =
        region == nullptr                     ? cudaMemoryTypeUnregistered
        : region->kind == MemoryKind::managed ? cudaMemoryTypeManaged
        : region->kind == MemoryKind::pinned || region->kind == MemoryKind::registered
            ? cudaMemoryTypeHost
            : cudaMemoryTypeDevice;
    *attributes = {};
    attributes->type = type;
    attributes->devicePointer = region != nullptr ? const_cast<void*>(ptr) : nullptr;
    attributes->hostPointer = type != cudaMemoryTypeDevice ? const_cast<void*>(ptr) : nullptr;
  });
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  return serve([&] {
    *total = device_memory_bytes;
    *free = device_memory_bytes - allocated_bytes();
  });
}

cudaError_t cudaGetSymbolAddress(void** devPtr, const void* symbol) {
  return serve([&] { *devPtr = std::bit_cast<void*>(variable_for(symbol).address); });
}
cudaError_t cudaGetSymbolSize(size_t* size, const void* symbol) {
  return serve([&] { *size = variable_for(symbol).bytes; });
}
}

}  // namespace ladder::emulator
