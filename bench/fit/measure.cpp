#include "bench/fit/measure.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <set>

#include "bench/fit/text_files.hpp"
#include "common/harness/time/timer.hpp"

namespace ladder::fit {
namespace {

constexpr int shapes_between_saves = 20;
constexpr Tiling failure_map_cell{64, 64, 64};

/// A candidate is not timed if its estimate is above this many times the best, plus a margin that
/// costs little. It would take long, and say nothing about the choice.
constexpr double hopeless_ratio = 4;
constexpr double hopeless_margin_us = 100;

/// Returns a protocol of three short rounds. The timer shuffles each round, and the rest before a
/// sample is at least twice the call, so that the power limit does not slow the later candidates.
Protocol protocol_for(double call_us) {
  const auto rest_ms = static_cast<int>(std::clamp(std::ceil(2 * call_us / 1000), 1.0, 10.0));
  return {.rounds = 3, .rest = std::chrono::milliseconds(rest_ms), .heat = {}, .sample_us = 300};
}

/// Variants are of one family if their names differ only in their numbers.
std::string family_of(std::string name) {
  std::erase_if(name, [](char letter) { return letter >= '0' && letter <= '9'; });
  return name;
}

/// Launches a kernel once, and returns why it cannot be timed, or "" if it can.
std::string objection_to(const Kernel& kernel, Testbed& testbed, bool check) {
  if (check) {
    const Verdict verdict = testbed.check(kernel);
    if (verdict.failed()) throw Error(Exit::wrong, verdict.detail);
    return verdict.passed() ? "" : verdict.detail;
  }
  const Status status = kernel.launch(testbed.call(), {});
  if (status.code == Status::Code::refused || status.code == Status::Code::unsupported) {
    return status.message;
  }
  require(status, "launching it");
  synchronize(Place::gpu);
  return "";
}

Trial run_trial(const Model& model, const Card& card, const Product& product,
                const Sampling& sampling) {
  const Job& job = model.job(product);
  Testbed testbed(job, {"", {product.m, product.n, product.k}}, failure_map_cell, Place::gpu,
                  sampling.seed);

  // The shortlist has its own generator, so that a change to the model leaves the shapes the same.
  Random random(sampling.seed + product.m + product.n + product.k);
  const std::vector<Candidate> candidates = model.candidates(product, card);
  std::vector<Kernel> kernels = shortlist(candidates, model.compiled, sampling, random);
  kernels.insert(kernels.begin(), {std::string(baseline_name), job.baseline().launch});

  std::vector<Contender> contenders;
  for (const Kernel& kernel : kernels) {
    const std::string which = fmt::format("{}, {}", product.text(), kernel.name);
    try {
      const std::string objection =
          objection_to(kernel, testbed, sampling.check && kernel.name != baseline_name);
      if (objection.empty()) {
        contenders.push_back({kernel});
      } else {
        fmt::print(stderr, "{} is not timed: {}\n", which, objection);
      }
    } catch (const Error& error) {
      throw Error(error.exit(), fmt::format("{}: {}", which, error.what()));
    }
  }

  Trial trial{card, product, {}};
  if (contenders.empty()) return trial;
  const Timer timer(testbed);
  const double call_us = timer.estimate_us(contenders[contenders.size() > 1 ? 1 : 0]);
  const std::vector<Samples> samples = timer.time(contenders, protocol_for(call_us), sampling.seed);
  for (std::size_t i = 0; i < contenders.size(); ++i) {
    trial.timings.push_back({contenders[i].kernel.name, median(samples[i])});
  }
  return trial;
}

}  // namespace

Product draw_new_product(const Model& model, const Data& data, Random& random) {
  while (true) {
    const Product product = model.draw(random);
    bool known = std::ranges::count(data.trials, product, &Trial::product) > 0;
    for (const auto& [name, shapes] : model.job(product).suites()) {
      known = known || std::ranges::count(shapes, Shape{product.m, product.n, product.k}) > 0;
    }
    if (!known) return product;
  }
}

std::vector<Kernel> shortlist(const std::vector<Candidate>& candidates, const Values& values,
                              const Sampling& sampling, Random& random) {
  std::vector<std::pair<double, std::size_t>> ranking;
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    const double estimate = candidates[i].estimate_us(values);
    if (std::isfinite(estimate)) ranking.emplace_back(estimate, i);
  }
  if (ranking.empty()) return {};
  std::ranges::sort(ranking);
  const double limit = hopeless_ratio * ranking.front().first + hopeless_margin_us;
  std::erase_if(ranking, [&](const auto& entry) { return entry.first > limit; });

  std::vector<Kernel> kernels;
  std::vector<const Kernel*> rest;
  std::set<std::string> families;
  for (std::ptrdiff_t rank = 0; rank < std::ssize(ranking); ++rank) {
    const Kernel& kernel = candidates[ranking[rank].second].kernel;
    if (families.insert(family_of(kernel.name)).second || rank < sampling.best) {
      kernels.push_back(kernel);
    } else {
      rest.push_back(&kernel);
    }
  }
  for (int drawn = 0; drawn < sampling.others && !rest.empty(); ++drawn) {
    const auto one = rest.begin() + static_cast<std::ptrdiff_t>(random.fraction() * rest.size());
    kernels.push_back(**one);
    rest.erase(one);
  }
  return kernels;
}

void measure(const Model& model, const Gpu& gpu, const Sampling& sampling,
             const std::filesystem::path& file) {
  Data data = sampling.add && std::filesystem::exists(file) ? load_data(file) : Data{gpu.name, {}};
  const Card card{gpu.architecture, model.machine()};
  Random random(sampling.seed);
  std::size_t timings = 0;
  const auto start = std::chrono::steady_clock::now();
  for (int done = 1; done <= sampling.shapes; ++done) {
    data.trials.push_back(run_trial(model, card, draw_new_product(model, data, random), sampling));
    timings += data.trials.back().timings.size();

    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    const bool late = elapsed.count() >= sampling.seconds;
    if (late || done == sampling.shapes || done % shapes_between_saves == 0) {
      save_file(file, to_csv(data));
      fmt::print(stderr, "{}: {} of {} shapes, {} timings, {:.0f} s\n", model.name, done,
                 sampling.shapes, timings, elapsed.count());
    }
    if (late) break;
  }
}

}  // namespace ladder::fit
