/// @file
/// A model asks a cost model the same few questions over and over, so the answers are kept.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>

namespace ladder::tune {

/// The last few answers. It never allocates, and is for one thread: declare it `thread_local`.
template <typename Input, typename Result, std::size_t capacity = 16>
class Memo {
 public:
  /// Calls `compute()` unless the answer is still here.
  template <typename Compute>
  Result get(const Input& input, const Compute& compute) {
    const auto found = std::find(inputs_.begin(), inputs_.end(), input);
    if (found != inputs_.end()) return results_[found - inputs_.begin()];
    newest_ = (newest_ + 1) % capacity;
    results_[newest_] = compute();
    inputs_[newest_] = input;
    return results_[newest_];
  }

 private:
  std::array<std::optional<Input>, capacity> inputs_{};
  std::array<Result, capacity> results_{};
  std::size_t newest_ = 0;
};

}  // namespace ladder::tune
