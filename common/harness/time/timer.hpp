/// @file
/// The one timer, for chapters, baselines, the autotuner and the benchmark. docs/method.md says
/// why it works as it does.
#pragma once

#include <chrono>
#include <cstdint>
#include <vector>

#include "common/harness/check/testbed.hpp"
#include "common/harness/gpu/stream.hpp"
#include "common/harness/time/statistics.hpp"

namespace ladder {

struct Protocol {
  int rounds;
  std::chrono::milliseconds rest;  ///< Before each sample.
  std::chrono::milliseconds heat;  ///< Of continuous load before the first round.
  double sample_us;                ///< Calls are repeated until a sample lasts about this long.
};

constexpr Protocol rested{11, std::chrono::milliseconds(10), {}, 1000};
constexpr Protocol sustained{100, {}, std::chrono::milliseconds(300), 1000};
/// The quick protocol picks a search's finalists. No published figure uses it.
constexpr Protocol screening{3, std::chrono::milliseconds(1), {}, 250};

struct Contender {
  Kernel kernel;
  bool pdl = false;
};

/// A Stopwatch times what is queued on its own stream, by the GPU's clock.
class Stopwatch {
 public:
  [[nodiscard]] cudaStream_t stream() const { return stream_.get(); }
  double elapsed_us(const std::function<void()>& enqueue) const;

 private:
  Owned<cudaStream_t> stream_ = make_stream();
  Owned<cudaEvent_t> start_ = make_event();
  Owned<cudaEvent_t> stop_ = make_event();
};

class Timer {
 public:
  /// Copies the testbed's operands until what a kernel moves of them totals about four times L2.
  explicit Timer(const Testbed& testbed);

  /// The GPU memory that the constructor would allocate.
  static double bytes_needed(const Job& job, const Shape& shape);

  /// Each contender's time for one call, in each round.
  [[nodiscard]] std::vector<Samples> time(const std::vector<Contender>& contenders,
                                          const Protocol& protocol, std::uint64_t seed) const;

  /// A rough time for one call, from a launch on its own.
  [[nodiscard]] double estimate_us(const Contender& contender) const;

  /// Runs the contender once on each copy of the operands, untimed.
  void run_on_every_copy(const Contender& contender) const {
    enqueue(contender, static_cast<int>(sets_.size()));
  }

 private:
  void enqueue(const Contender& contender, int calls) const;
  void rest(std::chrono::milliseconds duration) const;

  std::vector<Allocation> copies_;
  std::vector<Call> sets_;
  Allocation ballast_;
  Stopwatch stopwatch_;
};

}  // namespace ladder
