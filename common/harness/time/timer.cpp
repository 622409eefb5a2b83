#include "common/harness/time/timer.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <thread>

#include "common/core/device.hpp"
#include "common/harness/errors.hpp"
#include "common/harness/gpu/bandwidth_kernels.hpp"
#include "common/harness/gpu/delay_kernels.hpp"

namespace ladder {
namespace {

constexpr int max_calls = 512;

/// A call this long needs no warming up, and varies too little to be worth many rounds.
constexpr double slow_call_us = 100'000;
constexpr int slow_call_rounds = 5;

std::size_t ballast_bytes() { return 2 * current_device().l2_bytes; }

int copy_count(const Job& job, const Shape& shape) {
  const double set_bytes = job.bytes(shape);
  const auto l2 = static_cast<double>(current_device().l2_bytes);
  if (set_bytes > 16 * l2 || job.flops(shape) == 0) return 0;
  return static_cast<int>(std::min<double>(std::ceil(4 * l2 / set_bytes), max_calls));
}

/// The number of calls in one sample. Contenders within a factor of two of the fastest get its
/// number, so that the card heats alike under each.
int call_count(double call_us, double fastest_us, const Protocol& protocol) {
  const double basis = call_us < 2 * fastest_us ? fastest_us : call_us;
  return static_cast<int>(std::clamp<double>(std::round(protocol.sample_us / basis), 1, max_calls));
}

}  // namespace

double Stopwatch::elapsed_us(const std::function<void()>& enqueue) const {
  spin(stream());
  require(cudaEventRecord(start_.get(), stream()), "starting the clock");
  enqueue();
  require(cudaEventRecord(stop_.get(), stream()), "stopping the clock");
  require(cudaEventSynchronize(stop_.get()), "timing a kernel");
  float milliseconds = 0;
  require(cudaEventElapsedTime(&milliseconds, start_.get(), stop_.get()), "reading the clock");
  return 1e3 * milliseconds;
}

double Timer::bytes_needed(const Job& job, const Shape& shape) {
  double set_bytes = 0;  // A copy is of whole operands, however little of them a kernel reads.
  for (const auto& specs : {job.inputs(shape), job.outputs(shape)}) {
    for (const OperandSpec& spec : specs) set_bytes += Operand::bytes_needed(spec, {});
  }
  return copy_count(job, shape) * set_bytes + static_cast<double>(ballast_bytes());
}

Timer::Timer(const Testbed& testbed)
    : sets_(1 + copy_count(testbed.job(), testbed.shape()), testbed.call()),
      ballast_(Place::gpu, ballast_bytes()) {
  const auto rotate = [&](const std::vector<Operand>& operands, std::vector<View> Call::* views) {
    for (std::size_t i = 0; i < operands.size() && sets_.size() > 1; ++i) {
      const Allocation& original = operands[i].memory();
      const auto offset = static_cast<std::byte*>(operands[i].view().data) - original.data();
      const Allocation& copies =
          copies_.emplace_back(Place::gpu, (sets_.size() - 1) * original.size());
      replicate(original, copies);
      for (std::size_t set = 1; set < sets_.size(); ++set) {
        (sets_[set].*views)[i].data = copies.data() + (set - 1) * original.size() + offset;
      }
    }
  };
  rotate(testbed.inputs(), &Call::inputs);
  rotate(testbed.outputs(), &Call::outputs);
  ballast_.fill(0);
  synchronize(Place::gpu);
}

void Timer::enqueue(const Contender& contender, int calls) const {
  for (int call = 0; call < calls; ++call) {
    require(
        contender.kernel.launch(sets_[call % sets_.size()], {stopwatch_.stream(), contender.pdl}),
        "launching a kernel to time it");
  }
}

double Timer::estimate_us(const Contender& contender) const {
  const auto one_call = [&] { enqueue(contender, 1); };
  const double first = stopwatch_.elapsed_us(one_call);
  return first > slow_call_us ? first : stopwatch_.elapsed_us(one_call);
}

/// The ballast is a buffer that is read before each sample, to evict from L2 what the last sample
/// left. Rotating the operands would not do that for a sample of one or two calls.
void Timer::rest(std::chrono::milliseconds duration) const {
  if (duration.count() == 0) return;
  require(read_only({ballast_.data(), ballast_.size()}, {}, {stopwatch_.stream()}), "emptying L2");
  std::this_thread::sleep_for(duration);
}

std::vector<Samples> Timer::time(const std::vector<Contender>& contenders, const Protocol& protocol,
                                 std::uint64_t seed) const {
  std::vector<double> estimates(contenders.size());
  std::ranges::transform(contenders, estimates.begin(),
                         [&](const Contender& contender) { return estimate_us(contender); });
  const auto [fastest, slowest] = std::ranges::minmax(estimates);

  std::vector<int> calls;
  std::vector<Graph> graphs;
  for (std::size_t i = 0; i < contenders.size(); ++i) {
    calls.push_back(call_count(estimates[i], fastest, protocol));
    graphs.emplace_back(stopwatch_.stream(), [&] { enqueue(contenders[i], calls[i]); });
  }
  const auto sample = [&](std::size_t i) {
    return stopwatch_.elapsed_us([&] { graphs[i].replay(stopwatch_.stream()); }) / calls[i];
  };

  const auto heated = std::chrono::steady_clock::now() + protocol.heat;
  while (std::chrono::steady_clock::now() < heated) {
    for (const Graph& graph : graphs) graph.replay(stopwatch_.stream());
    require(cudaStreamSynchronize(stopwatch_.stream()), "heating the card");
  }

  const int rounds =
      slowest > slow_call_us ? std::min(protocol.rounds, slow_call_rounds) : protocol.rounds;
  std::vector<Samples> samples(contenders.size());
  std::vector<std::size_t> order(contenders.size());
  std::iota(order.begin(), order.end(), 0);
  std::mt19937_64 random(seed);
  for (int round = 0; round < rounds; ++round) {
    std::ranges::shuffle(order, random);
    for (const std::size_t i : order) {
      rest(protocol.rest);
      samples[i].push_back(sample(i));
    }
  }
  return samples;
}

}  // namespace ladder
