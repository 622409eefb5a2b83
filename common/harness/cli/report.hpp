/// @file
/// Prints results, for people or as JSON, and works out the exit status.
#pragma once

#include <string>
#include <vector>

#include "common/harness/cli/options.hpp"
#include "common/harness/errors.hpp"
#include "common/harness/time/versus_baseline.hpp"

namespace ladder {

class Report {
 public:
  /// `total` is how many results will follow.
  Report(const Chapter& chapter, const Options& options, const Gpu& gpu, std::size_t total);

  void add(const Result& result);

  /// Prints the summary.
  Exit finish();

 private:
  [[nodiscard]] bool sweeping() const { return options_.shapes.empty(); }
  [[nodiscard]] int count(Verdict::Outcome outcome) const;
  [[nodiscard]] std::string as_json(const Result& result) const;
  [[nodiscard]] std::string as_text(const Result& result) const;
  void show_progress() const;

  const Chapter& chapter_;
  const Options& options_;
  const Gpu& gpu_;
  std::size_t total_;
  std::vector<Verdict::Outcome> outcomes_;
  std::vector<double> ratios_;
};

}  // namespace ladder
