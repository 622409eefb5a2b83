#include "learn/grader/run_cases.hpp"

#include <fmt/core.h>

#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "common/harness/check/confined.hpp"
#include "common/harness/check/testbed.hpp"

namespace ladder::learn {
namespace {

/// The exercises' blocks take the emulator a fraction of this. One that takes longer never ends.
constexpr double block_seconds = 3;
/// The map of wrong elements has a cell for each, or for as few as still fit on a screen.
constexpr Tiling failure_map_cell{1, 1, 1};
constexpr const char* nan_advice =
    "\na NaN comes from an overflow, from 0 / 0, or from an output, a workspace or a local array "
    "that nobody had written";

/// Reads integers that have colons between them.
std::vector<int> read_integers(const std::string& text) {
  std::istringstream parts(text);
  std::vector<int> values;
  for (std::string part; std::getline(parts, part, ':');) values.push_back(std::stoi(part));
  return values;
}

Case read_case(const Job& job, const std::string& text) {
  std::istringstream parts(text);
  std::string part;
  std::getline(parts, part, ',');
  Case test{text, parse_shape(part, job.shape_pattern())};
  const std::size_t operands = job.inputs(test.shape).size() + job.outputs(test.shape).size();
  while (std::getline(parts, part, ',')) {
    if (part == "padded") {
      test.layouts.assign(operands, {.align_rows = true, .gap = 16});
    } else if (part == "shifted") {
      test.layouts.assign(operands, {.gap = 1, .offset = 1});
    } else if (const std::size_t equals = part.find('='); equals != std::string::npos) {
      test.indices.push_back(read_integers(part.substr(equals + 1)));
    } else {
      test.fills = {{Fill::Kind::constant, std::stof(part)}};
    }
  }
  return test;
}

/// Runs the kernel again, and says who stores the wrong element. Its value was computed elsewhere,
/// but that line and thread are where to start from.
std::string name_writer(Testbed& testbed, const Kernel& kernel, const void* element) {
  std::string writer = "no thread stores it: is the grid large enough, and is the index right?";
  emulator::settings().watched = element;
  emulator::settings().on_watched_store = [&](const std::string& who) {
    writer = "it is stored by " + who;
  };
  testbed.check(kernel);
  emulator::settings().watched = nullptr;
  return writer;
}

}  // namespace

Exit run_cases(const Form& form, std::span<char*> words) {
  static std::vector<std::string> summaries;
  emulator::Settings& settings = emulator::settings();
  settings.blocks_per_sm = 1;  // So that a persistent kernel takes several tiles at small shapes.
  if (!settings.counters_file.empty()) {
    settings.summarise = [](const std::string& lines) { summaries.push_back(lines); };
  }
  emulator::allow_seconds(block_seconds);
  const Job& job = *form.job;
  const Kernel kernel{"", confined(job, form.launch)};

  std::ofstream results(words.front());
  for (const char* word : words.subspan(1)) {
    const Case test = read_case(job, word);
    Testbed testbed(job, test, failure_map_cell, Place::host, 0);
    Verdict verdict = testbed.check(kernel);
    if (verdict.outcome == Verdict::Outcome::refused) verdict.detail.insert(0, "solve refused: ");
    if (verdict.first_wrong != nullptr) {
      // The detail's second line names the first wrong element, and a map follows it.
      const std::size_t map = verdict.detail.find('\n', verdict.detail.find('\n') + 1);
      const bool computed_nan = verdict.detail.find(" 0 NaN,") == std::string::npos;
      verdict.detail.insert(map, "\n" + name_writer(testbed, kernel, verdict.first_wrong) +
                                     (computed_nan ? nan_advice : ""));
    }
    if (!verdict.passed()) {
      fmt::print(stderr, "{}\n", verdict.detail);
      return Exit::wrong;
    }
    const nlohmann::json result{{"flops", job.flops(test.shape)},
                                {"bytes", job.bytes(test.shape)},
                                {"summaries", std::exchange(summaries, {})}};
    results << result.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) << '\n';
    if (!results.flush()) throw Error(Exit::refused, "cannot write its results: is the disk full?");
  }
  return Exit::right;
}

}  // namespace ladder::learn
