#include "bench/fit/steps.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <set>

#include "bench/fit/header.hpp"
#include "bench/fit/least_squares.hpp"
#include "bench/fit/report.hpp"
#include "bench/fit/text_files.hpp"

namespace ladder::fit {
namespace {

bool wants(const Request& request, const Model& model) {
  return request.models.empty() || std::ranges::count(request.models, model.name) > 0;
}

/// Measures each model that this GPU can run, and returns the GPU's name.
std::string measure_step(const Request& request, const std::vector<Model>& all) {
  const Gpu gpu = open_gpu(0);
  bool any = false;
  for (const Model& model : all) {
    if (!wants(request, model)) continue;
    if (const std::string lack = gpu.lacks(model.needs); !lack.empty()) {
      fmt::print(stderr, "{} is not measured: {}\n", model.name, lack);
      continue;
    }
    measure(model, gpu, request.sampling, request.data / file_name(gpu.name, model.name));
    any = true;
  }
  if (!any) throw Error(Exit::unsupported, "this GPU can run none of the models' kernels");
  return gpu.name;
}

std::vector<Contest> usable_contests(const Model& model, const Data& data,
                                     const std::filesystem::path& file) {
  std::vector<Contest> contests = contests_of(model, data);
  if (contests.empty()) {
    throw Error(Exit::refused, fmt::format("{}: none of its variants is a candidate any more; "
                                           "measure again, or delete it",
                                           file.string()));
  }
  return contests;
}

/// Fits the coefficients to `contests`, and then those that they do not depend on to `others`.
void refit_header(const Model& model, const std::vector<Contest>& contests,
                  const std::vector<Contest>& others, const std::filesystem::path& root) {
  const Header before = load_header(model, root);
  const Values first = fit_coefficients(contests, before.values());
  const std::string text = before.with_values(fit_coefficients(others, first, contests));
  const Header after(text, model.compiled.size());
  save_file(root / model.header, text);
  fmt::print("Refitted {}\n", model.header.string());
  for (std::size_t i = 0; i < after.values().size(); ++i) {
    if (after.values()[i] == before.values()[i]) continue;
    fmt::print("  {:32} {:>9} -> {}\n", after.names()[i], before.values()[i], after.values()[i]);
  }
}

/// Gathers the contests of every model that has this header. They may share coefficients, so to
/// fit one of them alone could spoil the others.
std::vector<Contest> contests_for(const std::filesystem::path& header, const Request& request,
                                  const std::vector<Model>& all) {
  std::vector<Contest> contests;
  for (const Model& model : all) {
    if (model.header != header) continue;
    for (const std::string& gpu : request.gpus) {
      const std::filesystem::path file = request.data / file_name(gpu, model.name);
      if (std::filesystem::exists(file)) {
        std::ranges::move(usable_contests(model, load_data(file), file),
                          std::back_inserter(contests));
      } else {
        fmt::print(stderr, "{}: there is no {}\n", model.name, file.string());
      }
    }
  }
  return contests;
}

/// Gathers the contests that `contests_for` leaves out, which are those of the other GPUs.
std::vector<Contest> other_contests(const std::filesystem::path& header, const Request& request,
                                    const std::vector<Model>& all) {
  std::vector<Contest> contests;
  for (const Model& model : all) {
    if (model.header != header) continue;
    for (const std::filesystem::path& file : data_files(request.data, model.name)) {
      const auto is_file = [&](const auto& gpu) {
        return file.filename() == file_name(gpu, model.name);
      };
      if (std::ranges::any_of(request.gpus, is_file)) continue;
      std::ranges::move(contests_of(model, load_data(file)), std::back_inserter(contests));
    }
  }
  return contests;
}

void refit_step(const Request& request, const std::vector<Model>& all) {
  std::set<std::filesystem::path> seen;
  bool any = false;
  for (const Model& model : all) {
    if (!wants(request, model) || !seen.insert(model.header).second) continue;
    const std::vector<Contest> contests = contests_for(model.header, request, all);
    if (contests.empty()) continue;
    refit_header(model, contests, other_contests(model.header, request, all), request.root);
    any = true;
  }
  if (!any) throw Error(Exit::refused, "there are no times to fit: measure, or give --gpu");
}

/// Scores every file, because a refit to one GPU changes how well the model does on the others.
void report_step(const Request& request, const std::vector<Model>& all) {
  std::string summary;
  for (const Model& model : all) {
    for (const std::filesystem::path& file : data_files(request.data, model.name)) {
      const Values values = load_header(model, request.root).values();
      const Data data = load_data(file);
      const std::vector<Contest> contests =
          wants(request, model) ? usable_contests(model, data, file) : contests_of(model, data);
      summary += summary_row(model.name, data.gpu, score(contests, values, true));
      if (!wants(request, model)) continue;
      fmt::print("\n{} on {}\n{}", model.name, data.gpu, report(contests, values, request.detail));
    }
  }
  if (summary.empty()) {
    throw Error(Exit::refused, fmt::format("there are no times in {}", request.data.string()));
  }
  save_file(request.data / summary_file, std::string(summary_columns) + summary);
}

}  // namespace

void take_steps(Request request, const std::vector<Model>& all) {
  if (request.data.empty()) request.data = request.root / data_folder;
  const std::string gpu = request.measure ? measure_step(request, all) : std::string(reference_gpu);
  if (request.gpus.empty()) request.gpus = {gpu};
  if (request.refit) refit_step(request, all);
  if (request.refit || request.report) report_step(request, all);
}

}  // namespace ladder::fit
