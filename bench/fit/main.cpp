/// @file
/// The program that refits the cost models, which docs/tuning.md describes.

#include <CLI/CLI.hpp>
#include <climits>

#include "bench/fit/steps.hpp"
#include "common/harness/errors.hpp"

namespace ladder::fit {
namespace {

void add_sampling_flags(CLI::App& app, Sampling& sampling) {
  constexpr int most = 100'000;
  CLI::App& group = *app.add_option_group("Measuring");
  group.option_defaults()->always_capture_default();
  group.add_option("--shapes", sampling.shapes, "The shapes to time for each model")
      ->check(CLI::Range(1, most));
  group.add_option("--best", sampling.best, "Time this many of the best candidates at each shape")
      ->check(CLI::Range(1, most));
  group.add_option("--others", sampling.others, "Time this many random other candidates too")
      ->check(CLI::Range(0, most));
  group.add_option("--seconds", sampling.seconds, "Stop measuring a model after this long")
      ->check(CLI::Range(1, most));
  group.add_option("--seed", sampling.seed, "The seed of the shapes")
      ->check(CLI::Range(0, INT_MAX));
  group.add_flag("--add", sampling.add, "Add new shapes to the GPU's files, and keep the old ones");
  group.add_flag("--check", sampling.check, "Check each candidate's result before timing it");
}

Exit run_fit(int argc, char** argv) {
  Request request;
  std::vector<std::string> names;
  for (const Model& model : models()) names.push_back(model.name);

  CLI::App app(
      "Measures this GPU, refits the cost models' coefficients, and reports their errors.\n"
      "Each of --measure, --refit and --report selects a step; with none, all three are taken.",
      "./run fit");
  app.add_flag("--measure", request.measure, "Time candidates on random shapes");
  app.add_flag("--refit", request.refit, "Rewrite coefficients.hpp, and report; needs no GPU");
  app.add_flag("--report", request.report, "Report the errors; needs no GPU");
  app.add_option("--model", request.models, "Only these models")->check(CLI::IsMember(names));
  app.add_option("--gpu", request.gpus, "Refit to these GPUs' times, such as nvidia-h200");
  app.add_flag("-v,--verbose", request.detail, "Report each shape; twice, each variant too");
  app.add_option("--data", request.data, "The folder of the times, in place of bench/fit/data");
  app.add_option("--root", request.root, "The project's folder, if it is not the current one");
  add_sampling_flags(app, request.sampling);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help) {
    app.exit(help);
    return Exit::right;
  } catch (const CLI::ParseError& error) {
    throw Error(Exit::refused, error.what());
  }
  if (!request.measure && !request.refit && !request.report) request.measure = request.refit = true;
  take_steps(request, models());
  return Exit::right;
}

}  // namespace
}  // namespace ladder::fit

int main(int argc, char** argv) {
  return ladder::run_program("fit", [&] { return ladder::fit::run_fit(argc, argv); });
}
