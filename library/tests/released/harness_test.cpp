/// @file
/// Every chapter against two files that the last release wrote on an H100: the JSON of some runs,
/// and the tuning cache that they left.

#include <gtest/gtest.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "common/harness/cli/choose_variant.hpp"
#include "common/harness/cli/report.hpp"

namespace ladder {
namespace {

using nlohmann::json;

const std::filesystem::path here = LADDER_RELEASED;

/// One line of runs.jsonl, with the chapter and the form that it names.
struct ReleasedRun {
  json line;
  const Chapter* chapter;
  const Form* form;
};

std::vector<ReleasedRun> released_runs() {
  std::vector<ReleasedRun> runs;
  std::ifstream file(here / "runs.jsonl");
  for (std::string text; std::getline(file, text);) {
    const json line = json::parse(text);
    for (const Chapter& chapter : chapters()) {
      for (const Form& form : chapter.forms) {
        if (line["chapter"] == chapter.folder.name && line["dtype"] == name_of(form.job->type()) &&
            line.value("mode", "") == form.mode) {
          runs.push_back({line, &chapter, &form});
        }
      }
    }
  }
  EXPECT_EQ(runs.size(), 7U);
  return runs;
}

TEST(ReleasedRuns, ATimedResultHasItsKeysAndTheirTypes) {
  for (const auto& [line, chapter, form] : released_runs()) {
    Result result{.shape = line["shape"],
                  .kernel = line["kernel"],
                  .verdict = {.error = line["error"]},
                  .baseline_error = line["error"],
                  .samples = {line["time_us"]},
                  .baseline_samples = {line["baseline_us"]}};
    for (const Kernel& part : form->job->parts()) result.part_us.emplace_back(part.name, 1);
    const Options options{.form = form, .shapes = {result.shape}, .variant = "", .json = true};
    const Gpu gpu{line["device"], 90, 60e12, 1000e12, 3e12};
    testing::internal::CaptureStdout();
    Report(*chapter, options, gpu, 1).add(result);
    const json today = json::parse(testing::internal::GetCapturedStdout()).flatten();

    const json released = line.flatten();
    for (const auto& [key, value] : released.items()) {
      ASSERT_TRUE(today.contains(key)) << key << " of " << line;
      EXPECT_EQ(today[key].type(), value.type()) << key;
      if (!value.is_number_float()) {
        EXPECT_EQ(today[key], value) << key;
      }
    }
  }
}

TEST(ReleasedRuns, TheirTuningCacheStillGivesEveryWinner) {
  const tune::Cache cache(here, [](const std::string& warning) { ADD_FAILURE() << warning; });
  for (const auto& [line, chapter, form] : released_runs()) {
    if (!form->variants) continue;
    const Testbed testbed(*form->job, {"", line["shape"]}, chapter->tiling, Place::host, 1);
    const tune::Key key = tuning_key(line["device"], *chapter, testbed);
    EXPECT_EQ(cache.find(key), line["kernel"].get<std::string>())
        << "The code of " << key.kernel << " now has the version " << key.version
        << ". If its variants are no slower, say so in cmake/TuningVersion.cmake.";
  }
}

}  // namespace
}  // namespace ladder
