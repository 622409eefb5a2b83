/// @file
/// Asynchronous operations that are committed in groups: `cp.async`, TMA stores and `wgmma`.
#pragma once

#include <functional>
#include <vector>

#include "common/emulator/machine/lanes.hpp"

namespace ladder::emulator {

/// An AsyncQueue belongs to a warp, in which each lane counts its own groups. No operation finishes
/// before a wait demands it, so a kernel that forgets to wait never gets its data.
class AsyncQueue {
 public:
  using Finish = std::function<void(Mask lanes)>;

  void start(Mask lanes, Finish finish) {
    operations_.push_back({started_++, lanes, committed_, std::move(finish)});
  }

  void commit(Mask lanes) {
    for (const int lane : each(lanes)) ++committed_[lane];
  }

  /// Finishes all but the `pending` newest groups. What was never committed is in no group.
  void wait(Mask lanes, std::uint32_t pending) {
    finish_where([&](const Operation& operation) {
      return lanes &
             lanes_where([&](int i) { return operation.group[i] + pending < committed_[i]; });
    });
  }

  /// Finishes the first `count` operations that were started, whatever their groups.
  void finish_first(Mask lanes, std::uint64_t count) {
    finish_where([&](const Operation& operation) { return operation.number < count ? lanes : 0; });
  }

  /// Returns how many operations there are up to the last that a lane's `wait` would finish.
  [[nodiscard]] std::uint64_t due(int lane, std::uint32_t pending) const {
    std::uint64_t count = 0;
    for (const Operation& operation : operations_) {
      if (operation.group[lane] + pending < committed_[lane]) count = operation.number + 1;
    }
    return count;
  }

  [[nodiscard]] std::uint64_t started() const { return started_; }
  /// Returns some lanes that have an unfinished operation, if any have.
  [[nodiscard]] Mask busy() const { return operations_.empty() ? 0 : operations_.front().lanes; }

  /// Says whether an operation that this lane started is in no group, so that no wait can cover it.
  [[nodiscard]] bool has_uncommitted(int lane) const {
    return !operations_.empty() && operations_.back().group[lane] == committed_[lane];
  }

 private:
  struct Operation {
    std::uint64_t number;
    Mask lanes;
    PerLane<std::uint32_t> group;
    Finish finish;
  };

  template <typename Due>
  void finish_where(const Due& due) {
    for (Operation& operation : operations_) {
      const Mask lanes = operation.lanes & due(operation);
      if (lanes != 0) operation.finish(lanes);
      operation.lanes &= ~lanes;
    }
    std::erase_if(operations_, [](const Operation& operation) { return operation.lanes == 0; });
  }

  std::vector<Operation> operations_;
  PerLane<std::uint32_t> committed_{};
  std::uint64_t started_ = 0;
};

}  // namespace ladder::emulator
