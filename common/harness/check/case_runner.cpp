#include "common/harness/check/case_runner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <random>
#include <set>

#include "common/harness/errors.hpp"
#include "common/harness/gpu/bandwidth_kernels.hpp"
#include "common/harness/gpu/delay_kernels.hpp"
#include "common/harness/gpu/gpu.hpp"
#include "common/harness/gpu/stream.hpp"

namespace ladder {
namespace {

using enum Case::Procedure;
using Outcome = Verdict::Outcome;

/// Repeated runs stop at this many rounds or, for a slow kernel, after this long.
constexpr int max_rounds = 1000;
constexpr int small_rounds = 3;
constexpr std::chrono::seconds rounds_limit(1);

/// How many variants a case tries in the small sweep or on the host. Each shape and each seed
/// gets a different few.
constexpr std::size_t small_variants = 2;
constexpr std::size_t host_variants = 5;

std::string why_skipped(const CaseRunner& runner, const Case& test) {
  constexpr double small_bytes = 16 << 20;
  const Job& job = *runner.form.job;
  const double bytes = Testbed::bytes_needed(job, test);
  if (runner.small && bytes > small_bytes) return "too large for --small";
  if (runner.place == Place::gpu) return bytes > free_bytes() ? "too large for this GPU" : "";
  constexpr std::array need_a_gpu{two_streams, graph, no_launch, after_writer, baseline};
  return std::ranges::count(need_a_gpu, test.procedure) > 0 ? "needs a GPU" : "";
}

Verdict check_variants(Testbed& testbed, const CaseRunner& runner) {
  std::vector<Kernel> variants = runner.form.variants(testbed.call());
  const bool on_host = runner.place == Place::host;
  const std::size_t few = on_host ? host_variants : small_variants;
  if ((runner.small || on_host) && variants.size() > few) {
    std::seed_seq seeds(testbed.shape().begin(), testbed.shape().end());
    std::ranges::shuffle(variants, std::mt19937(std::mt19937(seeds)() + runner.seed));
    variants.resize(few);
  }
  const Context context{.pdl = runner.pdl};
  for (const Kernel& variant : variants) {
    if (!variant.ruled_out.empty()) continue;
    const Verdict verdict = testbed.check(variant, context);
    if (!verdict.passed()) {
      return Verdict::failure(fmt::format("variant {}: {}", variant.name, verdict.detail));
    }
  }
  return {};
}

/// Runs the kernel on each testbed again and again on a stream of its own, all at once. The last
/// result of each is judged, and a checksum taken on the GPU after every run must match it.
Verdict check_rounds(const std::vector<Testbed*>& testbeds, const Kernel& kernel,
                     const CaseRunner& runner) {
  std::vector<Owned<cudaStream_t>> streams;
  std::vector<Allocation> checksums;
  for (std::size_t i = 0; i < testbeds.size(); ++i) {
    streams.push_back(make_stream());
    checksums.emplace_back(Place::gpu, max_rounds * sizeof(std::uint64_t)).fill(0);
  }
  synchronize(Place::gpu);

  const auto deadline = std::chrono::steady_clock::now() + rounds_limit;
  int rounds = 0;
  for (; rounds < (runner.small ? small_rounds : max_rounds); ++rounds) {
    constexpr int batch = 20;
    if (rounds > 0 && rounds % batch == 0) {
      synchronize(Place::gpu);
      if (std::chrono::steady_clock::now() > deadline) break;
    }
    for (std::size_t i = 0; i < testbeds.size(); ++i) testbeds[i]->poison_outputs(streams[i].get());
    for (std::size_t i = 0; i < testbeds.size(); ++i) {
      require(kernel.launch(testbeds[i]->call(), {streams[i].get(), runner.pdl}), "launching");
    }
    for (std::size_t i = 0; i < testbeds.size(); ++i) {
      for (const Operand& output : testbeds[i]->outputs()) {
        output.add_checksum(checksums[i].data<std::uint64_t>() + rounds, streams[i].get());
      }
    }
  }

  Verdict verdict;
  for (std::size_t i = 0; i < testbeds.size(); ++i) {
    verdict = testbeds[i]->judge({});
    if (!verdict.passed()) return verdict;
    const std::vector<std::uint64_t> sums = checksums[i].download<std::uint64_t>();
    const auto same = std::count(sums.begin(), sums.begin() + rounds, sums[rounds - 1]);
    if (same != rounds) {
      return Verdict::failure(
          fmt::format("{} of {} runs on the same inputs gave other bits than the last: a race",
                      rounds - same, rounds));
    }
  }
  verdict.detail = fmt::format("{} rounds", rounds);
  return verdict;
}

/// On the emulator, each run has its threads in another order.
Verdict check_orders(Testbed& testbed, const Kernel& kernel, const Context& context) {
  std::set<std::uint64_t> checksums;
  Verdict verdict;
  for (int round = 0; round < small_rounds && verdict.passed(); ++round) {
    verdict = testbed.check(kernel, context);
    std::uint64_t sum = 0;
    for (const Operand& output : testbed.outputs()) sum += output.checksum();
    checksums.insert(sum);
  }
  if (!verdict.passed() || checksums.size() == 1) return verdict;
  return Verdict::failure("runs on the same inputs gave different bits: a race");
}

Verdict check_graph(Testbed& testbed, const Kernel& kernel, const Case& test,
                    const CaseRunner& runner) {
  const auto stream = make_stream();
  Status status;
  const Graph recording(
      stream.get(), [&] { status = kernel.launch(testbed.call(), {stream.get(), runner.pdl}); });
  synchronize(Place::gpu);
  if (!testbed.outputs_untouched()) {
    return Verdict::failure("the kernel ran during capture: it ignores the caller's stream");
  }
  if (test.procedure == no_launch && recording.node_count() > 0) {
    return Verdict::failure("it launched something for an empty output");
  }
  testbed.refill(test.other_fills, test.other_indices, runner.seed + 1);
  recording.replay(stream.get());
  return testbed.judge(status);
}

/// Tests a dependent launch. Each input in turn holds poison until a slow kernel before ours in the
/// stream restores it, so a kernel that reads it without `griddepcontrol.wait` gives NaN.
Verdict check_after_writer(Testbed& testbed, const Kernel& kernel) {
  const auto stream = make_stream();
  Verdict verdict = testbed.check(kernel);  // Loading the kernel must not delay the real test.
  for (const Operand& input : testbed.inputs()) {
    if (!verdict.passed()) break;
    const Allocation saved(Place::gpu, input.memory().size());
    replicate(input.memory(), saved);
    input.poison();
    testbed.poison_outputs();
    synchronize(Place::gpu);
    copy_late(saved, input.memory(), stream.get());
    verdict = testbed.judge(kernel.launch(testbed.call(), {stream.get(), true}));
  }
  return verdict;
}

Verdict check_overlap(Testbed& testbed, const Kernel& kernel) {
  Call call = testbed.call();
  call.outputs[0].data = static_cast<std::byte*>(call.inputs[0].data) + allocation_alignment;
  const Status status = kernel.launch(call, {});
  if (status.ok()) return Verdict::failure("it accepted an output that overlaps an input");
  const Verdict verdict = testbed.judge(status);
  return verdict.outcome == Outcome::refused ? Verdict{} : verdict;
}

Verdict check_in_place(Testbed& testbed, const Kernel& kernel, const CaseRunner& runner) {
  testbed.poison_outputs();
  Call call = testbed.call();
  for (std::size_t i = 0; i < std::min(call.inputs.size(), call.outputs.size()); ++i) {
    View& input = call.inputs[i];
    const View& output = call.outputs[i];
    if (input.type != output.type || input.rows != output.rows || input.cols != output.cols)
      continue;
    copy_view(runner.place, input, output);
    input = output;
  }
  return testbed.judge(kernel.launch(call, {.pdl = runner.pdl}));
}

Verdict check_baselines(Testbed& testbed) {
  for (const Kernel& other : testbed.job().other_baselines()) {
    const Verdict verdict = testbed.check(other);
    if (verdict.failed()) return Verdict::failure(other.name + ": " + verdict.detail);
  }
  return testbed.check(testbed.job().baseline());
}

Verdict run_procedure(Testbed& testbed, const Case& test, const CaseRunner& runner) {
  const Kernel kernel{"", runner.form.launch};
  const Context context{.pdl = runner.pdl};
  switch (test.procedure) {
    case once:
      return testbed.check(kernel, context);
    case every_variant: {
      Verdict verdict = testbed.check(kernel, context);
      if (!verdict.passed() || !runner.form.variants) return verdict;
      Verdict variants = check_variants(testbed, runner);
      return variants.passed() ? verdict : variants;
    }
    case repeatedly:
      if (runner.place == Place::host) return check_orders(testbed, kernel, context);
      return check_rounds({&testbed}, kernel, runner);
    case two_streams: {
      Testbed other(testbed.job(), test, runner.chapter.tiling, runner.place, runner.seed);
      other.refill(test.other_fills, test.other_indices, runner.seed + 1);
      return check_rounds({&testbed, &other}, kernel, runner);
    }
    case graph:
    case no_launch:
      return check_graph(testbed, kernel, test, runner);
    case after_writer:
      return check_after_writer(testbed, kernel);
    case overlapping:
      return check_overlap(testbed, kernel);
    case in_place:
      return check_in_place(testbed, kernel, runner);
    case baseline:
      return check_baselines(testbed);
  }
  return Verdict::failure("unknown procedure");
}

}  // namespace

Verdict CaseRunner::run(const Case& test) const {
  if (std::string reason = why_skipped(*this, test); !reason.empty()) {
    return {Outcome::skipped, std::move(reason)};
  }
  Testbed testbed(*form.job, test, chapter.tiling, place, seed);
  if (is_step && (test.procedure == repeatedly || test.procedure == two_streams ||
                  test.procedure == in_place)) {
    // These procedures take a refusal for an error, so a step is first asked whether it takes the
    // call.
    if (Verdict first = testbed.check({"", form.launch}); !first.passed()) return first;
  }
  Verdict verdict = run_procedure(testbed, test, *this);
  if (verdict.outcome == Outcome::refused && !is_step &&
      (!chapter.needs_aligned_rows ||
       std::ranges::all_of(form.job->tiled_operands(testbed.call()), &View::rows_aligned))) {
    return Verdict::failure("it refused a call that it must take: " + verdict.detail);
  }
  return verdict;
}

}  // namespace ladder
