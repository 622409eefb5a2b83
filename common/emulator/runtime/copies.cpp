/// @file
/// Copying and filling memory. Each call has finished when it returns, whatever its stream.

#include <fmt/core.h>

#include "common/emulator/machine/report.hpp"
#include "common/emulator/runtime/calls.hpp"

namespace ladder::emulator {
namespace {

/// Returns where the host keeps these bytes. `on_device` says that they must be the device's.
std::byte* bytes_behind(std::uint64_t address, std::size_t bytes, bool on_device,
                        std::string_view role) {
  if (const Region* region = find_global(address, bytes))
    return region->data + (address - region->address);
  const bool known =
      find_global(address, 0) != nullptr || (address >= device_start && address < device_end);
  if (const Region* meant = known ? nearest_global(address) : nullptr) {
    throw Refusal(cudaErrorInvalidValue,
                  fmt::format("its {} is {} bytes from {}, which {}", role, bytes,
                              name_place(*meant, address - meant->address),
                              meant->freed ? "was freed" : "ends before that"));
  }
  if (on_device || address == 0) {
    throw Refusal(cudaErrorInvalidValue,
                  fmt::format("its {} is {}", role, address == 0 ? "null" : "not device memory"));
  }
  return std::bit_cast<std::byte*>(address);
}

/// Rows of `width` bytes that start `pitch` apart.
struct Rows {
  std::uint64_t address;
  std::size_t pitch;

  Rows(const void* start, std::size_t apart)
      : address(std::bit_cast<std::uint64_t>(start)), pitch(apart) {}
  Rows(const void* symbol, std::size_t offset, std::size_t apart)
      : address(variable_for(symbol).address + offset), pitch(apart) {}

  [[nodiscard]] std::byte* row(std::size_t i, std::size_t width, bool on_device,
                               std::string_view role) const {
    if (width > pitch)
      throw Refusal(cudaErrorInvalidPitchValue,
                    fmt::format("its {} has a pitch below its width", role));
    return bytes_behind(address + i * pitch, width, on_device, role);
  }
};

void copy_rows(const Rows& to, const Rows& from, std::size_t width, std::size_t height,
               cudaMemcpyKind kind) {
  synchronise();
  const bool both = kind == cudaMemcpyDeviceToDevice;
  for (std::size_t i = 0; i < height && width != 0; ++i) {
    std::byte* target = to.row(i, width, both || kind == cudaMemcpyHostToDevice, "target");
    std::memmove(target, from.row(i, width, both || kind == cudaMemcpyDeviceToHost, "source"),
                 width);
  }
}

}  // namespace

extern "C" {

cudaError_t cudaMemcpy2D(void* dst, size_t dpitch, const void* src, size_t spitch, size_t width,
                         size_t height, cudaMemcpyKind kind) {
  return serve([&] { copy_rows({dst, dpitch}, {src, spitch}, width, height, kind); });
}
cudaError_t cudaMemcpy(void* dst, const void* src, size_t count, cudaMemcpyKind kind) {
  return cudaMemcpy2D(dst, count, src, count, count, 1, kind);
}
cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* src, size_t count, size_t offset,
                               cudaMemcpyKind kind) {
  return serve([&] { copy_rows({symbol, offset, count}, {src, count}, count, 1, kind); });
}
cudaError_t cudaMemcpyFromSymbol(void* dst, const void* symbol, size_t count, size_t offset,
                                 cudaMemcpyKind kind) {
  return serve([&] { copy_rows({dst, count}, {symbol, offset, count}, count, 1, kind); });
}

cudaError_t cudaMemset2D(void* devPtr, size_t pitch, int value, size_t width, size_t height) {
  return serve([&] {
    for (std::size_t i = 0; i < height && width != 0; ++i)
      std::memset(Rows(devPtr, pitch).row(i, width, true, "target"), value, width);
  });
}
cudaError_t cudaMemset(void* devPtr, int value, size_t count) {
  return cudaMemset2D(devPtr, count, value, count, 1);
}

cudaError_t cudaMemcpy2DAsync(void* dst, size_t dpitch, const void* src, size_t spitch,
                              size_t width, size_t height, cudaMemcpyKind kind,
                              cudaStream_t /*stream*/) {
  return cudaMemcpy2D(dst, dpitch, src, spitch, width, height, kind);
}
cudaError_t cudaMemcpyAsync(void* dst, const void* src, size_t count, cudaMemcpyKind kind,
                            cudaStream_t /*stream*/) {
  return cudaMemcpy(dst, src, count, kind);
}
cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* src, size_t count,
                                    size_t offset, cudaMemcpyKind kind, cudaStream_t /*stream*/) {
  return cudaMemcpyToSymbol(symbol, src, count, offset, kind);
}
cudaError_t cudaMemcpyFromSymbolAsync(void* dst, const void* symbol, size_t count, size_t offset,
                                      cudaMemcpyKind kind, cudaStream_t /*stream*/) {
  return cudaMemcpyFromSymbol(dst, symbol, count, offset, kind);
}
cudaError_t cudaMemset2DAsync(void* devPtr, size_t pitch, int value, size_t width, size_t height,
                              cudaStream_t /*stream*/) {
  return cudaMemset2D(devPtr, pitch, value, width, height);
}
cudaError_t cudaMemsetAsync(void* devPtr, int value, size_t count, cudaStream_t /*stream*/) {
  return cudaMemset(devPtr, value, count);
}
}

}  // namespace ladder::emulator
