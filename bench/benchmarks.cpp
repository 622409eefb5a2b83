#include "benchmarks.hpp"

#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <set>

#include "common/harness/cli/choose_variant.hpp"
#include "common/harness/cli/options.hpp"
#include "common/harness/errors.hpp"
#include "common/harness/gpu/delay_kernels.hpp"
#include "common/harness/time/rank_kernels.hpp"
#include "common/harness/time/steps.hpp"
#include "common/jobs/gemm/job.hpp"

namespace ladder {
namespace {

void require_passed(const Verdict& verdict) {
  if (!verdict.passed()) throw Error(Exit::wrong, verdict.detail);
}

/// The benchmark never reads the tuning cache: it searches afresh, or runs the untuned choice.
Kernel search(benchmark::State& state, const Form& form, Testbed& testbed, const Timer& timer) {
  const std::vector<Kernel> candidates = form.variants(testbed.call());
  const auto judge = [&](const Kernel& kernel) { return testbed.check(kernel); };
  const auto ranking = rank_kernels(candidates, judge, timer, rested, default_seed);
  for (const tune::Standing& standing : ranking) {
    const Kernel& kernel = candidates[standing.index];
    if (!standing.rejected.empty()) continue;
    const std::string note = kernel.waves ? kernel.waves->text() : "";
    state.counters[fmt::format("variant:{}|{}", kernel.name, note)] = standing.time_us;
    if (kernel.waves) {
      state.counters["blocks:" + kernel.name] = static_cast<double>(kernel.waves->blocks);
      state.counters["resident_blocks:" + kernel.name] = kernel.waves->resident_blocks;
    }
  }
  return candidates[ranking.front().index];
}

Kernel best_library_algorithm(Testbed& testbed, const Timer& timer) {
  constexpr Protocol careful{5, std::chrono::milliseconds(3), {}, 1000};
  const std::vector<Kernel> algorithms = testbed.job().baseline_algorithms(testbed.call());
  const auto judge = [&](const Kernel& kernel) { return testbed.check_baseline(kernel); };
  const auto ranking = rank_kernels(algorithms, judge, timer, careful, default_seed);
  if (ranking.empty() || !ranking.front().rejected.empty()) {
    throw Error(Exit::wrong, "cuBLASLt offers no working algorithm");
  }
  return algorithms[ranking.front().index];
}

/// What a launch costs the host, when the stream is too busy to start it. The first rounds find the
/// processor's caches cold and the stream new, so it takes many for the median to be steady.
double host_us(const Kernel& kernel, const Call& call) {
  constexpr int calls = 8;
  constexpr int rounds = 31;
  const auto stream = make_stream();
  Samples samples;
  for (int round = 0; round < rounds; ++round) {
    spin(stream.get());
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < calls; ++i) require(kernel.launch(call, {stream.get()}), "launching");
    const std::chrono::duration<double, std::micro> taken =
        std::chrono::steady_clock::now() - start;
    samples.push_back(taken.count() / calls);
    synchronize(Place::gpu);
  }
  return median(samples);
}

/// Says what the result belongs to. Google Benchmark's counters hold only numbers, so each fact is
/// the name of a counter, which record.py reads.
void describe(benchmark::State& state, const Job& job, const Shape& shape) {
  state.counters[fmt::format("operation:{}", job.operation())] = 1;
  for (const auto& [suite, shapes] : job.suites()) {
    if (std::ranges::count(shapes, shape) > 0) state.counters["suite:" + suite] = 1;
  }
  if (const std::string_view layer = job.layer_of(shape); !layer.empty()) {
    state.counters[fmt::format("layer:{}", layer)] = 1;
  }
}

void require_room(const Job& job, const Shape& shape) {
  require_memory(to_string(shape),
                 Testbed::bytes_needed(job, {"", shape}) + Timer::bytes_needed(job, shape),
                 free_bytes());
}

/// Records what every row has. Throws unless the kernel was right, and timed beside its baseline.
void record(benchmark::State& state, const Job& job, const Result& result) {
  require_passed(result.verdict);
  if (result.baseline_samples.empty()) throw Error(Exit::refused, result.verdict.detail);

  while (state.KeepRunning()) state.SetIterationTime(median(result.samples) / 1e6);
  state.SetLabel(result.kernel);
  describe(state, job, result.shape);
  state.counters["baseline_us"] = median(result.baseline_samples);
  state.counters["ratio"] = result.ratio();
  state.counters["spread"] = spread(result.samples);
  state.counters["error"] = result.verdict.error;
  if (result.baseline_error) state.counters["baseline_error"] = *result.baseline_error;
  for (const auto& [part, time_us] : result.part_us) state.counters["stage:" + part] = time_us;
  int number = 0;
  for (const auto& [name, verdict, time_us] : result.steps) {
    state.counters[fmt::format("step:{:02}|{}", number++, name)] = time_us.value_or(0);
  }
  state.counters["flops"] = job.flops(result.shape);
  state.counters["bytes"] = job.bytes(result.shape);
}

/// The steps that are timed beside this form at this shape, if any.
std::vector<Step> steps_at(const Gpu& gpu, const Chapter& chapter, const Form& form,
                           const Shape& shape) {
  if (!gpu.lacks(chapter.folder.steps_need).empty()) return {};
  const bool listed = shape == chapter.shape_by_default(*form.job) ||
                      std::ranges::count(chapter.step_shapes, shape) > 0;
  return listed && &form == chapter.forms.data() ? chapter.steps : std::vector<Step>{};
}

void run(benchmark::State& state, const Gpu& gpu, const Chapter& chapter, const Form& form,
         const Shape& shape) {
  const Job& job = *form.job;
  require_room(job, shape);
  Testbed testbed(job, {"", shape}, chapter.tiling, Place::gpu, default_seed);
  const Timer timer(testbed);
  const Kernel kernel = chapter.tunes_on_first_use
                            ? search(state, form, testbed, timer)
                            : form.untuned(testbed.call(), chapter.folder.name);

  std::vector<Contender> extras;  // Each is named after its counter.
  if (chapter.takes_pdl) {
    require_passed(testbed.check(kernel, {.pdl = true}));
    extras.push_back({{"pdl_us", kernel.launch}, true});
  }
  if (chapter.bench_against_all && job.baseline_computes()) {
    extras.push_back({{"best_baseline_us", best_library_algorithm(testbed, timer).launch}});
    if (const auto floor = job.read_floor(); floor && Roofline(gpu, job, shape).memory_bound()) {
      extras.push_back({{"read_us", floor->launch}});
    }
  }
  const Result result =
      time_with_steps(gpu, testbed, timer, {kernel}, steps_at(gpu, chapter, form, shape), rested,
                      default_seed, extras);
  record(state, job, result);
  if (chapter.study && &form == chapter.forms.data() && shape == chapter.shape_by_default(job)) {
    int number = 0;
    for (const auto& [what, value] : chapter.study()) {
      state.counters[fmt::format("study:{:02}|{}", number++, what)] = value;
    }
  }
  for (std::size_t i = 0; i < extras.size(); ++i) {
    state.counters[extras[i].kernel.name] = median(result.extra_samples[i]);
  }
  if (chapter.bench_against_all) state.counters["host_us"] = host_us(kernel, testbed.call());
}

/// Times the untuned choice, or the variant that contains this text, beside the baseline alone.
void run_briefly(benchmark::State& state, const Gpu& gpu, const Chapter& chapter, const Form& form,
                 const Shape& shape, const std::string& variant) {
  const Job& job = *form.job;
  require_room(job, shape);
  Testbed testbed(job, {"", shape}, chapter.tiling, Place::gpu, default_seed);
  const Timer timer(testbed);
  const Kernel kernel = variant.empty() ? form.untuned(testbed.call(), chapter.folder.name)
                                        : named_variant(form, testbed.call(), variant);
  record(state, job, time_versus_baseline(gpu, testbed, timer, {kernel}, rested, default_seed));
}

/// Measures only the host's time, beside the baseline's. That is much quicker than a whole `run`.
void run_on_host(benchmark::State& state, const Chapter& chapter, const Form& form,
                 const Shape& shape) {
  Testbed testbed(*form.job, {"", shape}, chapter.tiling, Place::gpu, default_seed);
  const Kernel kernel = form.untuned(testbed.call(), chapter.folder.name);
  require_passed(testbed.check(kernel));
  const double time_us = host_us(kernel, testbed.call());
  while (state.KeepRunning()) state.SetIterationTime(time_us / 1e6);
  state.counters["baseline_us"] = host_us(form.job->baseline(), testbed.call());
}

std::set<Shape> shapes_in(const Job& job, const std::vector<std::string>& names) {
  std::set<Shape> shapes;
  const auto suites = job.suites();
  for (const std::string& name : names)
    shapes.insert(suites.at(name).begin(), suites.at(name).end());
  return shapes;
}

/// The first form is timed on the chapter's suites and its steps' shapes, and the others on their
/// own suites, if any.
std::set<Shape> shapes_of(const Chapter& chapter, const Form& form) {
  const bool first = &form == &chapter.forms.front();
  std::set<Shape> shapes = shapes_in(*form.job, first ? chapter.bench_suites : form.bench_suites);
  shapes.insert(chapter.shape_by_default(*form.job));
  if (first) shapes.insert(chapter.step_shapes.begin(), chapter.step_shapes.end());
  return shapes;
}

void add_benchmark(const std::string& name, int& failures,
                   const std::function<void(benchmark::State&)>& measure) {
  const auto body = [&failures, measure](benchmark::State& state) {
    try {
      measure(state);
    } catch (const Error& error) {
      if (error.exit() == Exit::wrong) ++failures;  // A refusal is only reported.
      state.SkipWithError(error.what());
    }
  };
  benchmark::RegisterBenchmark(name.c_str(), body)
      ->Iterations(1)
      ->UseManualTime()
      ->Unit(benchmark::kMicrosecond);
}

void register_chapter(const Gpu& gpu, const Chapter& chapter, int& failures) {
  std::set<std::string> names;
  for (const Form& form : chapter.forms) {
    for (const Shape& shape : shapes_of(chapter, form)) {
      const std::string name =
          fmt::format("{}/{}/{}", chapter.folder.name, form.label(), to_string(shape));
      names.insert(name);
      add_benchmark(name, failures,
                    [&, shape](benchmark::State& state) { run(state, gpu, chapter, form, shape); });
      if (!chapter.bench_against_all) continue;
      add_benchmark(name + "/host", failures, [&, shape](benchmark::State& state) {
        run_on_host(state, chapter, form, shape);
      });
    }
  }
  for (const BriefBench& brief : chapter.bench_briefly) {
    const auto form = std::ranges::find(chapter.forms, brief.form, &Form::label);
    if (form == chapter.forms.end()) {
      throw Error(Exit::wrong, fmt::format("{} has no form {}", chapter.folder.name, brief.form));
    }
    std::set<Shape> shapes = shapes_in(*form->job, brief.suites);
    shapes.insert(brief.shapes.begin(), brief.shapes.end());
    const std::string label = brief.form + (brief.variant.empty() ? "" : "-" + brief.variant);
    for (const Shape& shape : shapes) {
      const std::string name =
          fmt::format("{}/{}/{}", chapter.folder.name, label, to_string(shape));
      if (!names.insert(name).second) continue;
      add_benchmark(name, failures, [&, form, shape](benchmark::State& state) {
        run_briefly(state, gpu, chapter, *form, shape, brief.variant);
      });
    }
  }
}

/// The baseline as if it were a chapter. Its ratio to itself shows the timer's own error.
Chapter baseline_chapter(ElementType type) {
  const Job& job = gemm_job(type);
  return {{"cublas", {0}, ""}, {128, 128, 1}, {{&job, job.baseline().launch}}};
}

}  // namespace

void register_benchmarks(const Gpu& gpu, int& failures) {
  static const std::vector<Chapter> baselines{baseline_chapter(ElementType::fp32),
                                              baseline_chapter(ElementType::fp16)};
  for (const Chapter& baseline : baselines) register_chapter(gpu, baseline, failures);
  for (const Chapter& chapter : chapters()) {
    if (const std::string lack = gpu.lacks(chapter.folder.needs); !lack.empty()) {
      fmt::print(stderr, "{} is skipped: it {}\n", chapter.folder.name, lack);
    } else {
      register_chapter(gpu, chapter, failures);
    }
  }
}

}  // namespace ladder
