#include "common/harness/cli/options.hpp"

#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <set>

#include "common/harness/check/emulation_budget.hpp"
#include "common/harness/errors.hpp"

namespace ladder {
namespace {

Error refusal(const std::string& message) { return {Exit::refused, message}; }

template <typename Integer>
Integer parse_count(std::string_view flag, const std::string& text) {
  Integer value = 0;
  const char* last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, value);
  if (error == std::errc{} && end == last && !text.starts_with('-')) return value;
  throw refusal(fmt::format("{} takes a whole number from 0 to {}, not '{}'", flag,
                            std::numeric_limits<Integer>::max(), text));
}

std::set<std::string_view> type_names(const Chapter& chapter) {
  std::set<std::string_view> names;
  for (const Form& form : chapter.forms) names.insert(name_of(form.job->type()));
  return names;
}

/// The first form with this mode and, if one was given, this type.
const Form& find_form(const Chapter& chapter, std::string_view dtype, std::string_view mode) {
  for (const Form& form : chapter.forms) {
    if (form.mode == mode && (dtype.empty() || name_of(form.job->type()) == dtype)) return form;
  }
  const auto has_type = [&](const Form& form) { return name_of(form.job->type()) == dtype; };
  if (!mode.empty() && std::ranges::any_of(chapter.forms, has_type)) {
    throw refusal(fmt::format("--{} does not take --dtype {}", mode, dtype));
  }
  throw refusal(fmt::format("--dtype {}: this chapter takes {}", dtype,
                            fmt::join(type_names(chapter), " or ")));
}

void add_mode_flags(CLI::App& app, const Chapter& chapter, std::string& mode) {
  for (const Form& form : chapter.forms) {
    const std::string flag = "--" + form.mode;
    if (form.mode.empty() || app.get_option_no_throw(flag) != nullptr) continue;
    const auto choose = [&] {
      if (!mode.empty()) throw refusal(fmt::format("--{} excludes --{}", mode, form.mode));
      mode = form.mode;
    };
    app.add_flag_callback(flag, choose, form.mode_help);
  }
}

std::string suite_names(const Job& job) {
  std::vector<std::string> names;
  for (const auto& [name, shapes] : job.suites()) names.push_back(name);
  return fmt::format("{}", fmt::join(names, ", "));
}

std::vector<Shape> find_suite(const Job& job, const std::string& name) {
  const auto suites = job.suites();
  if (suites.contains(name)) return suites.at(name);
  throw refusal(fmt::format("unknown suite '{}'; this chapter has {}", name, suite_names(job)));
}

/// The step with this number, counted from 1.
const Step& find_step(const Chapter& chapter, const std::string& number) {
  std::string list;
  for (std::size_t i = 0; i < chapter.steps.size(); ++i) {
    if (number == std::to_string(i + 1)) return chapter.steps[i];
    list += fmt::format("\n  {}  {}", i + 1, chapter.steps[i].name);
  }
  throw refusal(fmt::format("there is no step '{}'; this chapter has:{}", number, list));
}

/// Throws unless the chapter has steps, and they do the job of the form that was asked for.
void require_steps(const Chapter& chapter, const Form& form) {
  if (chapter.steps.empty()) throw refusal("--step and --steps: this chapter has no steps");
  for (const Step& step : chapter.steps) {
    if (step.form.job == form.job && form.mode.empty()) continue;
    throw refusal(fmt::format("the steps take {}, not {}", step.form.label(), form.label()));
  }
}

}  // namespace

std::optional<Options> parse_options(const Chapter& chapter, int argc, const char* const* argv,
                                     bool emulated) {
  const Job& first_job = *chapter.forms.front().job;
  Options options;
  std::vector<std::vector<std::string>> shapes;  // The words after each --shape.
  std::vector<std::string> suites;
  std::string dtype;
  std::string mode;
  std::string step;
  std::string seed = std::to_string(default_seed);
  std::string device = "0";

  CLI::App app("Checks this chapter's kernel against fp64 and cuBLAS, and times it.",
               std::string(chapter.folder.name));
  app.footer(
      "Exit status: 0 right, 1 wrong or a CUDA error, 2 refused, 77 this GPU cannot run it.");
  app.add_option("--shape", shapes, "A problem size; repeatable")
      ->option_text(std::string(first_job.shape_pattern()));
  app.add_option("--suite", suites, "A list of shapes: " + suite_names(first_job))
      ->option_text("NAME");
  app.add_option("--dtype", dtype, fmt::format("{}", fmt::join(type_names(chapter), " or ")))
      ->option_text("TYPE");
  auto* check = app.add_flag("--check", options.check,
                             "Run the conformance sweep, or check the given shapes; no timing");
  app.add_flag("--small", options.small, "Run a sample of the sweep's small cases")->needs(check);
  auto* once = app.add_flag("--once", options.once, "One launch, for a profiler or a debugger")
                   ->excludes(check);
  app.add_flag("--json", options.json, "Print one JSON object a shape, and nothing else");
  app.add_option("--seed", seed, "The seed of the inputs, and of the emulator's order of threads")
      ->option_text("N");
  app.add_option("--device", device, "The GPU to use; never fall back on the emulator")
      ->option_text("N");
  app.add_flag("--sustained", options.sustained, "Time under continuous load")
      ->excludes(check, once);
  app.add_flag("--cpu", options.cpu, "Check on the CPU emulator, as happens anyway without a GPU");
  app.add_flag("--counters", options.counters,
               "On the emulator, print each launch's counters by line");
  app.add_option("--counters-json", options.counters_file,
                 "On the emulator, write them as a line of JSON a launch")
      ->option_text("FILE");
  auto* tune = app.add_flag("--tune", options.tune, "Search the variants, and store the winner")
                   ->excludes(check, once);
  auto* variant =
      app.add_option("--variant", options.variant, "Run the first variant whose name contains TEXT")
          ->option_text("TEXT")
          ->excludes(tune);
  auto* pdl = app.add_flag("--pdl", options.pdl, "Use programmatic dependent launch");
  auto* one_step = app.add_option("--step", step, "Run step N in place of the chapter's kernel")
                       ->option_text("N")
                       ->excludes(tune, variant, pdl);
  app.add_flag("--steps", options.all_steps, "Also run each step that leads up to the kernel")
      ->excludes(one_step, once);
  add_mode_flags(app, chapter, mode);
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    fmt::print("{}", app.help());
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw refusal(fmt::format("{} (see --help)", error.what()));
  }

  options.form = &find_form(chapter, dtype, mode);
  if (options.all_steps || one_step->count() > 0) require_steps(chapter, *options.form);
  if (one_step->count() > 0) {
    options.step = &find_step(chapter, step);
    options.form = &options.step->form;
  }
  options.seed = parse_count<std::uint64_t>("--seed", seed);
  options.device = parse_count<int>("--device", device);
  options.study = argc == 1;
  if (app.count("--counters-json") > 0 && options.counters_file.empty()) {
    throw refusal("--counters-json needs the name of a file");
  }
  options.cpu = options.cpu || emulated || options.counters || !options.counters_file.empty();
  options.needs_gpu = options.tune || options.sustained || app.count("--device") > 0;
  const Job& job = *options.form->job;
  for (const auto& words : shapes) {
    options.shapes.push_back(
        parse_shape(fmt::format("{}", fmt::join(words, " ")), job.shape_pattern()));
  }
  for (const std::string& name : suites) {
    std::ranges::copy(find_suite(job, name), std::back_inserter(options.shapes));
  }
  if (options.shapes.empty() && !options.check) {
    const Shape shape = chapter.shape_by_default(job);
    options.shapes = {
        options.cpu ? shrunk_to(emulation_limit::by_default, job, chapter.tiling, shape) : shape};
  }

  if (options.cpu && options.needs_gpu) {
    throw refusal("--device, --tune and --sustained need a GPU: the emulator times nothing");
  }
  if (options.pdl && !chapter.takes_pdl) {
    throw refusal("--pdl: this chapter's kernel does not use programmatic dependent launch");
  }
  if ((options.tune || !options.variant.empty()) && !options.form->variants) {
    throw refusal("--tune and --variant need a chapter with variants, and this one has one kernel");
  }
  if (!options.variant.empty() && options.shapes.empty()) {
    throw refusal("--variant with --check needs a --shape; the sweep tries every variant itself");
  }
  if (options.all_steps && options.shapes.empty()) {
    throw refusal("--steps with --check needs a --shape; --step N sweeps one step");
  }
  return options;
}

}  // namespace ladder
