#include "common/harness/cli/report.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

namespace ladder {
namespace {

using Outcome = Verdict::Outcome;

std::string_view name_of(Outcome outcome) {
  constexpr std::array names{"passed", "failed", "refused", "skipped"};
  return names[static_cast<std::size_t>(outcome)];
}

std::string indented(const std::string& lines) {
  std::string text = "  ";
  for (const char letter : lines) text += letter == '\n' ? "\n  " : std::string(1, letter);
  return text + '\n';
}

/// A line for each step: its time, its ratio to the baseline, and its gain on the one before it.
std::string steps_as_text(const Result& result) {
  std::size_t width = 0;
  for (const StepResult& step : result.steps) width = std::max(width, step.name.size());
  std::string text;
  std::optional<double> before;
  for (std::size_t i = 0; i < result.steps.size(); ++i) {
    const auto& [name, verdict, time_us] = result.steps[i];
    const std::string label = i + 1 < result.steps.size() ? fmt::format("step {}", i + 1) : "last";
    text += fmt::format("  {:<9} {:<{}} ", label, name, width);
    if (time_us) {
      text += fmt::format("{:>9.2f} us", *time_us);
      if (!result.baseline_samples.empty()) {
        text += fmt::format(", {:.3f}x {}", median(result.baseline_samples) / *time_us,
                            result.baseline);
      }
      if (before) text += fmt::format(", {:.3f}x the one before", *before / *time_us);
    } else {
      text += fmt::format(" {}", name_of(verdict.outcome));
      if (!verdict.passed()) text += ": " + verdict.detail;
    }
    text += '\n';
    before = time_us;
  }
  return text;
}

bool progress_in_place() { return isatty(fileno(stderr)) != 0; }

}  // namespace

Report::Report(const Chapter& chapter, const Options& options, const Gpu& gpu, std::size_t total)
    : chapter_(chapter), options_(options), gpu_(gpu), total_(total) {
  if (options.json) return;
  const std::string step = options.step == nullptr
                               ? ""
                               : fmt::format(" step {}", options.step - chapter.steps.data() + 1);
  fmt::print("{}{}, {}, on {}\n", chapter.folder.name, step, options.form->label(),
             options.cpu ? "the " + gpu.name : gpu.name);
  flush_output();
}

int Report::count(Outcome outcome) const {
  return static_cast<int>(std::ranges::count(outcomes_, outcome));
}

std::string Report::as_json(const Result& result) const {
  const Verdict& verdict = result.verdict;
  nlohmann::ordered_json json{{"chapter", chapter_.folder.name},
                              {"shape", result.shape},
                              {"device", gpu_.name},
                              {"kernel", result.kernel},
                              {"passed", verdict.passed()},
                              {"error", verdict.error},  // NaN is written as null.
                              {"time_us", nullptr},
                              {"baseline", options_.form->job->baseline().name},
                              {"baseline_us", nullptr},
                              {"ratio", nullptr},
                              {"dtype", name_of(options_.form->job->type())},
                              {"outcome", name_of(verdict.outcome)}};
  if (!result.baseline.empty()) json["baseline"] = result.baseline;
  if (!result.case_name.empty()) json["case"] = result.case_name;
  if (!verdict.detail.empty()) json["detail"] = verdict.detail;
  if (result.baseline_error) json["baseline_error"] = *result.baseline_error;
  if (!result.samples.empty()) {
    const Roofline roofline(gpu_, *options_.form->job, result.shape);
    const double time_us = median(result.samples);
    json.update({{"time_us", time_us},
                 {"spread", spread(result.samples)},
                 {"tflops", roofline.flops / time_us / 1e6},
                 {"gbps", roofline.bytes / time_us / 1e3},
                 {"bound", roofline.memory_bound() ? "memory" : "arithmetic"}});
  }
  if (!result.baseline_samples.empty()) {
    json.update({{"baseline_us", median(result.baseline_samples)},
                 {"ratio", result.ratio()},
                 {"paired_ratio", paired_ratio(result.baseline_samples, result.samples)}});
  }
  for (const auto& [name, time_us] : result.part_us) json["stages_us"][name] = time_us;
  for (const auto& [name, step_verdict, time_us] : result.steps) {
    json["steps"].push_back(nlohmann::ordered_json::array({name, nullptr}));
    if (time_us) json["steps"].back()[1] = *time_us;
  }
  if (options_.cpu) {
    json.update(
        {{"emulated", true}, {"gpu_shape", chapter_.shape_by_default(*options_.form->job)}});
  }
  if (!options_.form->mode.empty()) json["mode"] = options_.form->mode;
  return json.dump() + '\n';
}

std::string Report::as_text(const Result& result) const {
  const Verdict& verdict = result.verdict;
  // The emulator and --small skip dozens of cases. The summary counts them, and --json names them.
  const bool notable =
      verdict.failed() || (verdict.outcome == Outcome::skipped && !options_.cpu && !options_.small);
  if (sweeping() && !notable) return "";

  std::string text = to_string(result.shape);
  if (total_ > 1 && !sweeping()) text = fmt::format("[{}/{}] {}", outcomes_.size(), total_, text);
  if (!result.case_name.empty()) text += fmt::format(" ({})", result.case_name);
  text += fmt::format(": {}", verdict.failed() ? "FAILED" : name_of(verdict.outcome));
  if (verdict.outcome == Outcome::skipped) return text + ", " + verdict.detail + '\n';
  if (verdict.passed()) text += fmt::format(", error {:.1e} against fp64", verdict.error);
  if (verdict.passed() && result.baseline_error) {
    text += fmt::format(" ({}: {:.1e})", result.baseline, *result.baseline_error);
  }
  text += '\n';
  if (result.kernel != chapter_.folder.name) text += indented("kernel    " + result.kernel);
  if (!verdict.passed()) return text + indented(verdict.detail);
  if (result.samples.empty()) return text + steps_as_text(result);

  const Roofline roofline(gpu_, *options_.form->job, result.shape);
  const double time_us = median(result.samples);
  text +=
      fmt::format("  time      {:.2f} us, spread {:.1f}%\n", time_us, 100 * spread(result.samples));
  text += roofline.memory_bound()
              ? fmt::format("  speed     {:.0f} GB/s; memory bounds this shape",
                            roofline.bytes / time_us / 1e3)
              : fmt::format("  speed     {:.2f} TFLOP/s; arithmetic bounds this shape",
                            roofline.flops / time_us / 1e6);
  text += fmt::format(", and this is {:.0f}% of the card's peak\n",
                      100 * std::max(roofline.compute_us, roofline.memory_us) / time_us);
  std::string parts;
  for (const auto& [name, part_us] : result.part_us) {
    parts += fmt::format("  stage     {:<24} {:.2f} us\n", name, part_us);
  }
  parts += steps_as_text(result);
  if (result.baseline_samples.empty()) return text + indented(verdict.detail) + parts;
  text += fmt::format("  ratio     {:.3f}x {}, which took {:.2f} us", result.ratio(),
                      result.baseline, median(result.baseline_samples));
  if (options_.sustained) {
    text += fmt::format("; {:.3f}x round by round",
                        paired_ratio(result.baseline_samples, result.samples));
  }
  return text + '\n' + parts;
}

void Report::show_progress() const {
  constexpr std::size_t lines_in_a_log = 4;
  const std::size_t done = outcomes_.size();
  if (done == total_ || !(sweeping() || options_.json)) return;
  if (progress_in_place()) {
    fmt::print(stderr, "{} of {}...", done, total_);
  } else if (done % (total_ / lines_in_a_log + 1) == 0) {
    fmt::print(stderr, "{} of {}...\n", done, total_);
  }
}

void Report::add(const Result& result) {
  outcomes_.push_back(result.verdict.outcome);
  if (!result.baseline_samples.empty()) ratios_.push_back(result.ratio());
  if (progress_in_place()) fmt::print(stderr, "\r\x1b[K");
  fmt::print("{}", options_.json ? as_json(result) : as_text(result));
  flush_output();
  if (options_.json && !result.verdict.passed() && (!sweeping() || result.verdict.failed())) {
    fmt::print(stderr, "{}", as_text(result));
  }
  show_progress();
}

Exit Report::finish() {
  if (!options_.json && total_ > 1) {
    fmt::print("{} cases: {} right, {} wrong, {} refused by a named rule, {} skipped\n", total_,
               count(Outcome::passed), count(Outcome::failed), count(Outcome::refused),
               count(Outcome::skipped));
  }
  if (!options_.json && ratios_.size() > 1) {
    const double logs = std::transform_reduce(ratios_.begin(), ratios_.end(), 0.0, std::plus{},
                                              [](double one) { return std::log(one); });
    fmt::print("ratio: geometric mean {:.3f}x, worst {:.3f}x\n",
               std::exp(logs / static_cast<double>(ratios_.size())), std::ranges::min(ratios_));
  }
  if (count(Outcome::failed) > 0) return Exit::wrong;
  return count(Outcome::refused) > 0 && !sweeping() ? Exit::refused : Exit::right;
}

}  // namespace ladder
