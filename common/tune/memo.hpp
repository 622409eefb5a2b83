/// @file
/// Memoisation for the cost models. A neural network runs the same few shapes over and over, so the
/// plan that was chosen for each is kept.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>

namespace ladder::tune {

/// A Memo keeps the results for the last `capacity` inputs that it computed. It never allocates,
/// and is not thread-safe: declare it `thread_local`.
template <typename Input, typename Result, std::size_t capacity = 16>
class Memo {
 public:
  /// Returns the result that is kept for `input`, or else calls `compute()` and keeps its result.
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
