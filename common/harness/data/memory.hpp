/// @file
/// Memory on the GPU or on the host. The checker runs in either, so it is tested without a GPU.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace ladder {

enum class Place : std::uint8_t { gpu, host };

/// The alignment of every Allocation, which is what cudaMalloc gives.
constexpr int allocation_alignment = 256;

/// Copies bytes between the host and memory in `place`, in either direction, after all queued work
/// has finished. They have arrived when it returns.
void transfer(Place place, const void* source, void* target, std::size_t bytes);

class Allocation {
 public:
  Allocation(Place place, std::size_t bytes);

  [[nodiscard]] Place place() const { return place_; }
  [[nodiscard]] std::size_t size() const { return size_; }

  template <typename T = std::byte>
  [[nodiscard]] T* data() const {
    return static_cast<T*>(data_.get());
  }

  void fill(std::uint8_t byte, cudaStream_t stream = nullptr) const;

  /// A copy on the host, taken after all queued work has finished.
  template <typename T>
  [[nodiscard]] std::vector<T> download() const {
    std::vector<T> values(size_ / sizeof(T));
    transfer(place_, data(), values.data(), values.size() * sizeof(T));
    return values;
  }

 private:
  Place place_;
  std::size_t size_;
  std::unique_ptr<void, void (*)(void*)> data_;
};

/// Waits for all queued work, and throws if any of it failed.
void synchronize(Place place);

}  // namespace ladder
